package engine

import "context"

// ResumeUnasked queues a task that needs input, since cause has mended what it stopped at. Unlike a person's resume,
// it does not order the task ahead of a stop or a limit.
func (tx *Txn) ResumeUnasked(ctx context.Context, id, cause string) error {
	t, err := tx.Task(ctx, id)
	if err != nil {
		return err
	}
	return tx.answer(ctx, &t, "", cause)
}
