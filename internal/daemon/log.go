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

// logStyle is zero for text that a person reads.
type logStyle struct {
	json, journal bool
}

// newLogger writes errors to errOut and the rest to out. Fields are written as
// JSON, so outside text belongs in a field, never in the message.
func newLogger(out, errOut io.Writer, style logStyle, secrets *redact.Secrets) *zap.Logger {
	core := func(to io.Writer, priority string, enabled zap.LevelEnablerFunc) zapcore.Core {
		entries := redacting{out: to, secrets: secrets}
		if style.journal {
			entries.prefix = priority
		}
		return zapcore.NewCore(style.encoder(), zapcore.Lock(zapcore.AddSync(entries)), enabled)
	}
	// The journal cannot tell the two streams apart, but takes a line's priority from its start.
	return zap.New(zapcore.NewTee(
		core(out, "<6>", func(level zapcore.Level) bool { return level == zap.InfoLevel }),
		core(out, "<4>", func(level zapcore.Level) bool { return level == zap.WarnLevel }),
		core(errOut, "<3>", func(level zapcore.Level) bool { return level >= zap.ErrorLevel }),
	))
}

func (s logStyle) encoder() zapcore.Encoder {
	if s.json {
		format := zap.NewProductionEncoderConfig()
		format.TimeKey, format.EncodeTime = "time", zapcore.RFC3339NanoTimeEncoder
		return zapcore.NewJSONEncoder(format)
	}
	format := zap.NewDevelopmentEncoderConfig()
	if s.journal {
		format.TimeKey = zapcore.OmitKey // it has its own
	}
	return zapcore.NewConsoleEncoder(format)
}

// redacting hides secrets in whole log entries.
type redacting struct {
	out     io.Writer
	secrets *redact.Secrets
	prefix  string
}

func (r redacting) Write(entry []byte) (int, error) {
	_, err := io.WriteString(r.out, r.prefix+r.secrets.Hide(string(entry)))
	return len(entry), err
}

func logEvent(logger *zap.Logger, event task.Event) {
	var fields []zap.Field
	for _, field := range []zap.Field{
		zap.String("task", event.TaskID), zap.String("stage", event.Stage),
		zap.String("text", markdown.Line(event.Advised(), maxLoggedText)),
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
