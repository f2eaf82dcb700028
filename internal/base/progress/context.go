package progress

import (
	"context"
	"io"
)

type writerKey struct{}

// To returns a context under which long work, such as a download, tells w how far it is.
func To(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, writerKey{}, w)
}

// Writer returns the writer that [To] was given, or one that discards.
func Writer(ctx context.Context) io.Writer {
	if w, ok := ctx.Value(writerKey{}).(io.Writer); ok {
		return w
	}
	return io.Discard
}
