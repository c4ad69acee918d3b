package tracing

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/trace"

	"spoor/internal/lib/plainjson"
)

// exporter speaks OTLP over HTTP. The SDK's own links gRPC, which adds three milliseconds to the start of every command.
type exporter struct {
	url          string
	header       http.Header
	client       *http.Client
	asJSON, gzip bool
}

// setting returns a variable of the exporter. The one for traces wins.
func setting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

// newExporter returns nil if no collector is named.
func newExporter() (*exporter, error) {
	chosen := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER"))
	if setting("ENDPOINT")+chosen == "" || chosen != "" && !strings.Contains(chosen, "otlp") || strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true") {
		return nil, nil
	}
	base := strings.TrimRight(cmp.Or(setting("ENDPOINT"), "http://localhost:4318"), "/")
	e := &exporter{
		url:    cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), base+"/v1/traces"),
		header: http.Header{"Content-Type": {"application/x-protobuf"}}, asJSON: setting("PROTOCOL") == "http/json", gzip: setting("COMPRESSION") == "gzip",
	}
	if address, err := url.Parse(e.url); err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL such as http://127.0.0.1:4318")
	} else if setting("PROTOCOL") == "grpc" {
		return nil, errors.New("OTLP goes over HTTP here; set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and use the collector's port for that, usually 4318")
	}
	for pair := range strings.SplitSeq(setting("HEADERS"), ",") {
		name, value, found := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(value); found && err == nil {
			e.header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if e.asJSON {
		e.header.Set("Content-Type", "application/json")
	}
	if e.gzip {
		e.header.Set("Content-Encoding", "gzip")
	}
	millis, _ := strconv.ParseUint(setting("TIMEOUT"), 10, 31)
	secure, err := tlsSettings()
	if err != nil {
		return nil, err
	}
	e.client = &http.Client{
		Timeout: time.Duration(cmp.Or(millis, 10_000)) * time.Millisecond, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure},
	}
	return e, nil
}

func tlsSettings() (*tls.Config, error) {
	secure := &tls.Config{}
	if path := setting("CERTIFICATE"); path != "" {
		trusted, _ := os.ReadFile(path) // then it holds none
		if secure.RootCAs = x509.NewCertPool(); !secure.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, fmt.Errorf("%s holds no certificate; check OTEL_EXPORTER_OTLP_CERTIFICATE", path)
		}
	}
	if path := setting("CLIENT_CERTIFICATE"); path != "" {
		own, err := tls.LoadX509KeyPair(path, setting("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("check OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and its key: %w", err)
		}
		secure.Certificates = []tls.Certificate{own}
	}
	return secure, nil
}

// ExportSpans implements sdk.SpanExporter. It asks once more if the collector is busy.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	body := e.encode(requestOf(spans))
	status, err := e.post(ctx, body)
	if slices.Contains([]int{429, 502, 503, 504}, status) {
		time.Sleep(flushTimeout / 4)
		status, err = e.post(ctx, body)
	}
	if err == nil && status >= http.StatusMultipleChoices {
		return fmt.Errorf("the collector answered HTTP %d; check OTEL_EXPORTER_OTLP_ENDPOINT and OTEL_EXPORTER_OTLP_HEADERS", status)
	}
	return err
}

func (e *exporter) encode(request message) []byte {
	body := request.protobuf()
	if e.asJSON {
		body = plainjson.Of(request.json())
	}
	if !e.gzip {
		return body
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(body) // a buffer takes everything
	_ = writer.Close()
	return packed.Bytes()
}

func (e *exporter) post(ctx context.Context, body []byte) (status int, _ error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body)) // the URL was parsed before
	request.Header = e.header
	response, err := e.client.Do(request)
	if err != nil {
		return 0, fmt.Errorf("cannot reach the collector at %s: %w", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // so that the connection can be used again
	return response.StatusCode, nil
}

// Shutdown implements sdk.SpanExporter.
func (e *exporter) Shutdown(context.Context) error {
	e.client.CloseIdleConnections()
	return nil
}
