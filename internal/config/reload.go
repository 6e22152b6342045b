package config

import "reflect"

// KeepConnections makes c, a config that was just read, fit to replace running.
// The parts that a daemon reads only at start-up are taken from running, and the
// keys of those that differ are returned.
func (c *Config) KeepConnections(running *Config) (needRestart []string) {
	note := func(key string, changed bool) {
		if changed {
			needRestart = append(needRestart, key)
		}
	}
	note("adapters", keep(&c.Adapters, running.Adapters))
	note("linear", keep(&c.Linear, running.Linear))
	note("discord", keep(&c.Discord, running.Discord))
	note("github.token", running.GitHub.Token == "" && c.GitHub.Token != "")
	note("github.apiUrl", keep(&c.GitHub.APIURL, running.GitHub.APIURL))
	note("notifications", keep(&c.Notifications, running.Notifications))
	note("webhooks", keep(&c.Webhooks, running.Webhooks))
	note("web", keep(&c.Web, running.Web))
	note("database", keep(&c.Database, running.Database))
	note("log", keep(&c.Log, running.Log))
	c.Env = running.Env
	return needRestart
}

func keep[Part any](read *Part, running Part) (changed bool) {
	changed = !reflect.DeepEqual(*read, running)
	*read = running
	return changed
}
