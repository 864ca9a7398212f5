package pace

import "runtime"

var cores = make(chan struct{}, runtime.GOMAXPROCS(0))

// Compute runs work that needs only the CPU, and must not call Compute, when a core is free.
// Thousands of runnable goroutines would keep connections from answering their keepalives. It runs on
// a goroutine of its own, so that a caller who goes on to wait keeps a small stack.
func Compute(work func()) {
	cores <- struct{}{}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() { <-cores }()
		work()
	}()
	<-done
}
