//go:build !unix

package neural

func reserve(floats int) (memory []float32, release func(), err error) {
	return make([]float32, floats), func() {}, nil
}
