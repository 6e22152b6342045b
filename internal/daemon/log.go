package daemon

import (
	"io"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/openswarm/openswarm/internal/markdown"
	"github.com/openswarm/openswarm/internal/redact"
	"github.com/openswarm/openswarm/pkg/task"
)

const maxLoggedText = 500

// newLogger writes errors to errOut and the rest to out. Fields are written as
// JSON, so outside text belongs in a field, never in the message.
func newLogger(out, errOut io.Writer, secrets *redact.Secrets) *zap.Logger {
	format := zap.NewDevelopmentEncoderConfig()
	core := func(to io.Writer, enabled zap.LevelEnablerFunc) zapcore.Core {
		return zapcore.NewCore(zapcore.NewConsoleEncoder(format), zapcore.Lock(zapcore.AddSync(redacting{to, secrets})), enabled)
	}
	return zap.New(zapcore.NewTee(
		core(out, func(level zapcore.Level) bool { return level >= zap.InfoLevel && level < zap.ErrorLevel }),
		core(errOut, func(level zapcore.Level) bool { return level >= zap.ErrorLevel }),
	))
}

// redacting hides secrets in whole log entries.
type redacting struct {
	out     io.Writer
	secrets *redact.Secrets
}

func (r redacting) Write(entry []byte) (int, error) {
	_, err := io.WriteString(r.out, r.secrets.Hide(string(entry)))
	return len(entry), err
}

func logEvent(logger *zap.Logger, event task.Event) {
	var fields []zap.Field
	for _, field := range []zap.Field{
		zap.String("task", event.TaskID), zap.String("stage", event.Stage), zap.String("text", markdown.Line(event.Text, maxLoggedText)),
	} {
		if field.String != "" {
			fields = append(fields, field)
		}
	}
	level := zap.InfoLevel
	if event.Kind == task.EventAlert {
		level = zap.ErrorLevel
	}
	logger.Log(level, string(event.Kind), fields...)
}
