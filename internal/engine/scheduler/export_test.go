package scheduler

// QueueHead is how many tasks a round looks at first.
const QueueHead = queueHead
