package wire

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strings"

	"github.com/tmaxmax/go-sse"
)

const (
	// MaxStreamBytes ends a stream that ignores the output limit.
	MaxStreamBytes = 64 << 20
	maxEventBytes  = 16 << 20
)

// Events passes the data of each server-sent event to take, until that reports the last one or the body ends.
// A body that is one JSON document, from a server that does not stream, counts as one event.
func (s *Server) Events(ctx context.Context, body io.ReadCloser, take func(data []byte) (last bool, err error)) error {
	stream := bufio.NewReader(io.LimitReader(body, MaxStreamBytes))
	first, err := stream.Peek(1)
	switch {
	case err != nil:
		return s.ReadFault(ctx, err)
	case first[0] == '<':
		return s.ProtocolFault()
	case first[0] == '{':
		var whole json.RawMessage
		if err := json.NewDecoder(stream).Decode(&whole); err != nil {
			return s.ReadFault(ctx, err)
		}
		_, err := take(whole)
		return err
	}
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return s.ReadFault(ctx, err)
		}
		data := strings.TrimSpace(event.Data)
		if data == "" {
			continue
		}
		last, err := take([]byte(data))
		if err != nil {
			return err
		}
		if last {
			Drain(body)
			break
		}
	}
	return nil
}
