package definition

import (
	"cmp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

const (
	defaultRetries = 2
	maxRetries     = 100
	defaultExpects = "STATUS: done"
)

// written is a step with the fields that later checks point to.
type written struct {
	input, run, retryStep, verifyStep, loop field
	// limited says that it has a max_retries of its own.
	limited bool
}

func (r *reader) readSteps(list field) {
	var all []written
	for _, entry := range list.entries() {
		all = append(all, r.readStep(entry.block()))
	}
	if len(all) == 0 {
		list.fail("want at least one")
	}
	for i, fields := range all {
		r.checkLinks(i, fields)
	}
	if len(r.problems) > 0 {
		return
	}
	asked := make([][]string, len(all))
	for i, step := range r.Steps {
		asked[i] = askedKeys(r.wording(step))
		// It is the verifier's limit that bounds how often a story is sent back.
		if loop := r.LoopOf(step); loop >= 0 && !all[i].limited {
			r.Steps[i].MaxRetries = r.Steps[loop].MaxRetries
		}
	}
	for i, fields := range all {
		r.checkPlaceholders(i, fields, asked)
	}
}

func (r *reader) readStep(b *block) written {
	id, agent := b.get("id"), b.get("agent")
	fields := written{input: b.get("input"), run: b.get("run")}
	step := Step{
		ID: id.id(), Agent: agent.word(), Input: fields.input.text(), Run: fields.run.word(),
		Approval: b.get("approval").isOn(),
	}
	if r.Index(step.ID) >= 0 {
		id.fail("there already is a step %q; rename one", step.ID)
	}
	switch {
	case step.Agent != "" && step.Run != "":
		fields.run.fail("a step has an agent or a command; make it two steps")
	case step.Agent != "":
		if r.AgentOf(step).ID == "" {
			agent.fail("there is no agent %q; add it under agents", step.Agent)
		}
		if strings.TrimSpace(step.Input) == "" {
			fields.input.fail("missing; say what the agent is to do")
		}
		step.Expects = cmp.Or(b.get("expects").word(), defaultExpects)
		b.ignore("an agent's time is set on the agent", "timeoutSeconds")
	case step.Run != "":
		step.Timeout = b.get("timeoutSeconds").seconds()
		b.ignore("a command is judged by its exit status", "expects")
		if !step.Approval {
			b.ignore("a command gets its variables in the environment", "input")
		}
	case !step.Approval:
		agent.fail("missing; a step needs agent, run or approval")
	}
	r.readLoop(b, &step, &fields)
	r.readRetries(b, &step, &fields)
	b.get("name", "description")
	b.finish()
	r.Steps = append(r.Steps, step)
	return fields
}

func (r *reader) readLoop(b *block, step *Step, fields *written) {
	fields.loop = b.get("type")
	switch fields.loop.word() {
	case "", "single":
		b.ignore("the step lacks `type: loop`", "loop")
		return
	case "loop":
		step.Loop = true
		if step.Agent == "" && step.Run == "" {
			fields.loop.fail("a loop needs an agent or a command")
		}
	default:
		fields.loop.fail("want single or loop")
		return
	}
	loop := b.get("loop").block()
	for _, fixed := range [][2]string{{"over", "stories"}, {"completion", "all_done"}} {
		if f := loop.get(fixed[0]); f.value != nil && f.word() != fixed[1] {
			f.fail("want %s", fixed[1])
		}
	}
	if fresh := loop.get("fresh_session", "freshSession"); fresh.anything() == "false" {
		fresh.warn("ignored, since every attempt has a fresh context")
	}
	each := loop.get("verify_each", "verifyEach")
	fields.verifyStep = loop.get("verify_step", "verifyStep")
	switch {
	case each.isOn() && fields.verifyStep.word() != "":
		step.VerifyStep = fields.verifyStep.word()
	case each.isOn():
		each.warn("ignored without verify_step")
	case fields.verifyStep.word() != "":
		fields.verifyStep.warn("ignored without `verify_each: true`")
	}
	loop.finish()
}

func (r *reader) readRetries(b *block, step *Step, fields *written) {
	written := b.get("on_fail")
	if written.value != nil && !written.is(yaml.MappingNode) {
		written.warn("ignored, since it is not a block with retry_step, max_retries or escalate_to")
		written.value = nil
	}
	onFail := written.block()
	exhausted := onFail.get("on_exhausted")
	if exhausted.value != nil && !exhausted.is(yaml.MappingNode) {
		exhausted.warn("ignored, since it is not a block with escalate_to")
		exhausted.value = nil
	}
	onExhausted := exhausted.block()
	fields.retryStep = onFail.get("retry_step")
	step.RetryStep = fields.retryStep.word()
	step.EscalateTo = cmp.Or(onFail.get("escalate_to").anything(), onExhausted.get("escalate_to").anything())

	step.MaxRetries = defaultRetries
	for _, limit := range []field{onFail.get("max_retries"), b.get("max_retries")} {
		if count, err := strconv.Atoi(limit.anything()); err == nil && count >= 0 {
			step.MaxRetries, fields.limited = min(count, maxRetries), true
			if count > maxRetries {
				limit.warn("lowered to %d", maxRetries)
			}
		} else if limit.value != nil {
			limit.warn("ignored, since it is not a whole number from 0")
		}
	}
	onExhausted.finish()
	onFail.finish()
}

// checkLinks checks the verify_step and retry_step of the step at the given place.
func (r *reader) checkLinks(at int, fields written) {
	step := r.Steps[at]
	if step.VerifyStep != "" {
		if i := r.Index(step.VerifyStep); i < 0 {
			fields.verifyStep.fail("there is no step %q; correct the name", step.VerifyStep)
		} else if r.Steps[i].Loop {
			fields.verifyStep.fail("%s is a loop; name a single step", step.VerifyStep)
		}
	}
	if step.RetryStep == "" {
		return
	}
	runsAt := func(i int) int { return cmp.Or(r.LoopOf(r.Steps[i])+1, i+1) }
	if i := r.Index(step.RetryStep); i < 0 {
		fields.retryStep.fail("there is no step %q; correct the name", step.RetryStep)
	} else if runsAt(i) > runsAt(at) {
		fields.retryStep.fail("%s comes later; name a step that has run by then", step.RetryStep)
	}
}
