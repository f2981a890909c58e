package stage

import "context"

type gpusKey struct{}

// WithGPUs is for executors: it gives a task the GPUs that its stage asked for.
func WithGPUs(ctx context.Context, devices string) context.Context {
	return context.WithValue(ctx, gpusKey{}, devices)
}

// GPUs returns the task's own GPUs in the form of CUDA_VISIBLE_DEVICES, or "" if it was given none.
func GPUs(ctx context.Context) string {
	devices, _ := ctx.Value(gpusKey{}).(string)
	return devices
}
