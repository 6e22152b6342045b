package e2e_test

import "testing"

func TestAnAdapterReadsTheRepositoryOnceItIsTrusted(t *testing.T) {
	t.Parallel()
	underEachSandbox(t, chatWithAnAdapter)
}

func chatWithAnAdapter(w *world, backend string) {
	w.confine(backend, "")
	w.dir.Write(files{"agent.sh": `#!/bin/sh
echo "It is $(cat answer.txt), says $OPENSWARM_MODEL after $(grep -c '^<message') messages.$PLANTED$(cat .env 2>/dev/null)"
echo 43 2>/dev/null >answer.txt || true`})
	w.repo.Write(files{"swarm.config.json": `{"master": "me", "agents": {"me": {"adapter": "command", "model": "small"}}}`, ".env": "PLANTED=planted\n"})

	w.contains(w.talk(2, "What is it?").stderr, "@me: the command adapter", w.repo.Dir, "--trust")
	refusing := w.inTerminal(200, 24, "chat")
	refusing.await("Do you trust this folder? [y/N]")
	refusing.enter("")
	equal(w, "exit status", refusing.wait(), 1)
	agreeing := w.inTerminal(200, 24, "chat")
	agreeing.await("Do you trust this folder?")
	agreeing.enter("y")
	agreeing.awaitIdle()

	equal(w, "the replies", w.talk(0, "What is it?\nStill?").stdout,
		"● me: It is 41, says small after 1 messages.\n● me: It is 41, says small after 3 messages.\n")
	w.repo.Write(files{"swarm.config.json": `{"master": "me", "agents": {"me": {"adapter": "cluade"}}}`})
	w.fails(2, []string{"chat"}, "agents.me.adapter", "claude")
}
