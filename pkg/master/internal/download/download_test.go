package download

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASilentCallerHoldsUpNoOne(t *testing.T) {
	public, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	secure := Serve(public, os.Open)
	var callers [2]net.Conn
	for i := range callers {
		callers[i], err = net.Dial("tcp", public.Addr().String())
		check(t, err)
	}
	_, err = io.WriteString(callers[1], "\x16hello")
	check(t, err)
	check(t, callers[1].Close())
	conn, err := secure.Accept()
	check(t, err)
	if got, _ := io.ReadAll(conn.(*net.TCPConn)); string(got) != "\x16hello" {
		t.Errorf("got %q", got)
	}
	check(t, secure.Close())
	if _, err := secure.Accept(); err == nil {
		t.Error("it accepts after Close")
	}
	if _, err := callers[0].Read(make([]byte, 1)); err == nil {
		t.Error("the silent caller got an answer")
	}
}

// stalled is a caller that has stopped reading.
type stalled struct {
	http.ResponseWriter
	writing, release chan struct{}
}

func (s stalled) Write(p []byte) (int, error) {
	s.writing <- struct{}{}
	<-s.release
	return len(p), nil
}

func TestDownloadsAreBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "program")
	check(t, os.WriteFile(path, []byte("program"), 0o600))
	h := handler(func(string) (*os.File, error) { return os.Open(path) })
	get := func(w http.ResponseWriter) { h.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/hkminion/x", nil)) }
	writing, release, ended := make(chan struct{}), make(chan struct{}), make(chan struct{}, atOnce)
	for range atOnce {
		go func() {
			get(stalled{httptest.NewRecorder(), writing, release})
			ended <- struct{}{}
		}()
		<-writing
	}
	refused, served := httptest.NewRecorder(), httptest.NewRecorder()
	get(refused)
	close(release)
	<-ended
	if get(served); refused.Code != http.StatusServiceUnavailable || served.Body.String() != "program" {
		t.Errorf("got %d, and then %q", refused.Code, served.Body)
	}
}
