package strategies

import "context"

// atomic takes no lock: one script reads and writes the stock. It is the
// ceiling for speed, and fits only work that does not depend on the stock.
func init() {
	register(190, Strategy{
		Name:    "atomic",
		Summary: "No lock: one Lua deduction that is safe to resend",
		Kind:    LockFree,
		Deduct:  atomicDeduct,
	})
}

var atomicDeductScript = script("atomic_deduct")

func atomicDeduct(ctx context.Context, order Order) (Sale, error) {
	if err := order.Work(Unread); err != nil {
		return Sale{}, err
	}
	keys := []string{order.Key, order.receiptKey()}
	left, err := atomicDeductScript.Run(ctx, order.Store, keys, receiptTTL.Milliseconds()).Int64()
	if err != nil || left < 0 {
		return Sale{}, err
	}
	return Sale{Sold: true, Left: left}, nil
}
