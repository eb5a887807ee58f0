#!/bin/sh
# Remakes everything in this folder but libraries/. The benchmark needs redis-server or
# valkey-server and an idle machine; with the argument "sim" it is left as it is.
set -eu

case "${1:-all}" in all | sim) ;; *) echo "usage: $0 [sim]" >&2 && exit 2 ;; esac

here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 3' INT TERM

# With no commit stamped into it, the same code gives the same bytes.
(cd "$here" && go build -buildvcs=false -o "$work/bin/lockbench" ../../cmd/lockbench)
PATH=$work/bin:$PATH
cd "$work"
mkdir -p new/charts new/walkthrough

# Each command's table is of no use here. Its notes and errors still show.
quietly() { lockbench "$@" >/dev/null; }

quietly run --strategy all --scenario all --out all
cp all/results.json new/results.json
cp all/charts/matrix.* all/charts/round-trips.* new/charts

quietly run --strategy all --scenario all --runs 3 --out gate
cp gate/results.json new/baseline.json

quietly run --out default
for file in default/charts/matrix.*; do cp "$file" "new/charts/default-${file##*/}"; done

# Each command removes the charts of the one before it, so they are copied at once.
sweep() {
	quietly sweep "$@" --out sweeps
	cp sweeps/charts/*.* new/charts
}
sweep --vary ttl=5s,10s,15s,20s,30s --set work=3s --set pause=8s
sweep --vary ttl=2s,5s,10s,20s --vary pause=1s,4s,8s,15s,30s
sweep --vary wait=0,100ms,500ms,2s,forever

quietly replay --strategy set-nx-ex,token-lua,watchdog,fenced --scenario tutorial --chart-format svg,png --out steps
cp steps/charts/timeline_tutorial.* new/charts
cp steps/charts/timeline_*_*.svg new/walkthrough
for step in local:calm setnx:crash set-nx-ex:crash watchdog:long-pause watchdog:failover fenced:long-pause; do
	quietly replay --strategy "${step%:*}" --scenario "${step#*:}" --out steps
	cp steps/charts/timeline_*_*.svg new/walkthrough
done
rm new/walkthrough/timeline_fenced_tutorial.svg

if [ "${1:-all}" = all ]; then
	lockbench bench --out bench >table.txt
	mkdir new/bench
	cp table.txt bench/results.json bench/charts/*.* new/bench
fi

# Nothing is replaced until everything has been made.
for made in new/*; do
	rm -rf "${here:?}/${made#new/}"
	mv "$made" "$here"
done
