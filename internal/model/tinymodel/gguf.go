package tinymodel

import (
	"bytes"
	"encoding/binary"
)

const ggufAlignment = 32

// GGUF's codes for the types of metadata.
const (
	ggufUint32 uint32 = iota + 4
	ggufInt32
	ggufFloat32
	ggufBool
	ggufString
	ggufArray
)

type setting struct {
	key   string
	value any
}

// tensor holds 32-bit floats. The first dimension varies fastest.
type tensor struct {
	name   string
	shape  []uint64
	values []float32
}

type ggufWriter struct{ bytes.Buffer }

func encodeGGUF(settings []setting, tensors []tensor) []byte {
	var head, data ggufWriter
	head.put([]byte("GGUF"), uint32(3), uint64(len(tensors)), uint64(len(settings)))
	for _, s := range settings {
		head.put(s.key)
		head.putTyped(s.value)
	}
	for _, t := range tensors {
		head.put(t.name, uint32(len(t.shape)), t.shape, uint32(0), uint64(data.Len()))
		data.put(t.values)
		data.align()
	}
	head.align()
	return append(head.Bytes(), data.Bytes()...)
}

func (w *ggufWriter) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			w.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(w, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (w *ggufWriter) putTyped(value any) {
	switch v := value.(type) {
	case int:
		w.put(ggufUint32, uint32(v))
	case float64:
		w.put(ggufFloat32, float32(v))
	case bool:
		w.put(ggufBool, v)
	case string:
		w.put(ggufString, v)
	case []int32:
		w.put(ggufArray, ggufInt32, uint64(len(v)), v)
	case []string:
		w.put(ggufArray, ggufString, uint64(len(v)))
		for _, text := range v {
			w.put(text)
		}
	}
}

func (w *ggufWriter) align() { w.put(make([]byte, -w.Len()&(ggufAlignment-1))) }
