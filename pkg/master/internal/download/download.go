// Package download lets machines that have no minion yet fetch one from the minions' port. It speaks plain HTTP: the
// caller sends no secret, and checks what it gets against the digest that it asked for.
package download

import (
	"net"
	"net/http"
	"os"
	"time"
)

const (
	// atOnce bounds the downloads. Further callers are told to try again.
	atOnce = 64
	// greeting is how long a caller has to say what it wants.
	greeting = 30 * time.Second
	transfer = 10 * time.Minute
)

// Serve answers GET /hkminion/DIGEST on public with what open gives, and returns a listener of the connections that
// speak TLS. Closing that ends both.
func Serve(public net.Listener, open func(digest string) (*os.File, error)) net.Listener {
	server := &http.Server{Handler: handler(open), ReadTimeout: greeting, WriteTimeout: transfer, MaxHeaderBytes: 4 << 10}
	server.SetKeepAlivesEnabled(false)
	secure, plain := split(public)
	go func() {
		_ = server.Serve(plain) // it ends with the listener
		_ = server.Close()
	}()
	return secure
}

func handler(open func(digest string) (*os.File, error)) http.Handler {
	slots := make(chan struct{}, atOnce)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /hkminion/{digest}", func(w http.ResponseWriter, r *http.Request) {
		file, err := open(r.PathValue("digest"))
		if err != nil {
			http.Error(w, "this master offers no such hkminion", http.StatusNotFound)
			return
		}
		defer func() { _ = file.Close() }()
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			w.Header().Set("Content-Type", "application/octet-stream")
			r.Header.Del("Range")
			http.ServeContent(w, r, "", time.Time{}, file)
		default:
			http.Error(w, "too many downloads at once", http.StatusServiceUnavailable)
		}
	})
	return mux
}
