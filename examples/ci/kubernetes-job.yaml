# A search in 8 shards, and the Job that merges them. Both need an image with your
# lockbench program on its PATH and a shell, and a volume that all pods can write.
#
#   kubectl apply -f kubernetes-job.yaml -l stage=search
#   kubectl wait --for=condition=complete --timeout=2h job/lock-search
#   kubectl apply -f kubernetes-job.yaml -l stage=report
#   kubectl logs -f job/lock-report
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lock-search
  labels: {stage: search}
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: lock-search
  labels: {stage: search}
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: search
          image: your-image:latest
          command: [sh, -c]
          # Kubernetes counts from 0 and shards from 1. A find (exit code 1) is a
          # finished shard: the report is what fails.
          args:
            - |
              shard=`expr "$JOB_COMPLETION_INDEX" + 1`
              lockbench search --strategy token-lua --budget 1000000 --shard "$shard/8" --out "/results/shard-$shard" || [ $? -eq 1 ]
          resources:
            limits: {cpu: "2", memory: 2Gi}
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: lock-search}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: lock-report
  labels: {stage: report}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: report
          image: your-image:latest
          command: [sh, -c, "lockbench report /results/shard-*/results.json --out /results/merged"]
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: lock-search}
