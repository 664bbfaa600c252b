package integration

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/stretchr/testify/require"
)

// firefox is one tab of a headless Firefox, which is driven by WebDriver BiDi.
type firefox struct {
	t      *testing.T
	socket *websocket.Conn
	tab    string
	lastID int
}

// params are those of a command. Each command has its own.
type params map[string]any

func startFirefox(t *testing.T) *firefox {
	path, err := exec.LookPath("firefox-esr")
	if err != nil {
		t.Skip("this needs firefox-esr on the PATH")
	}
	home := t.TempDir()
	process := exec.Command(path, "--headless", "--no-remote", "--profile", home, "--remote-debugging-port", "0")
	process.Env = append(process.Environ(), "HOME="+home)
	messages, err := process.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, process.Start())
	// A browser that hangs is killed, which ends any wait for it.
	watchdog := time.AfterFunc(3*time.Minute, func() { _ = process.Process.Kill() })
	t.Cleanup(func() {
		_ = process.Wait() // The test has failed already if Firefox has.
		watchdog.Stop()
	})
	address := ""
	for lines := bufio.NewScanner(messages); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "WebDriver BiDi listening on ")
	}
	socket, response, err := websocket.DefaultDialer.Dial(address+"/session", nil)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	f := &firefox{t: t, socket: socket}
	call[struct{}](f, "session.new", params{"capabilities": params{}})
	t.Cleanup(func() { call[struct{}](f, "browser.close", params{}) })
	f.tab = call[struct{ Context string }](f, "browsingContext.create", params{"type": "tab"}).Context
	return f
}

func call[Result any](f *firefox, method string, p params) Result {
	f.lastID++
	require.NoError(f.t, f.socket.WriteJSON(params{"id": f.lastID, "method": method, "params": p}))
	var reply struct {
		Result  Result
		Message string
	}
	require.NoError(f.t, f.socket.ReadJSON(&reply))
	require.Empty(f.t, reply.Message, method)
	return reply.Result
}

func (f *firefox) open(url string, width, height int) {
	call[struct{}](f, "browsingContext.setViewport", params{"context": f.tab, "viewport": params{"width": width, "height": height}})
	for _, url := range []string{"about:blank", url} {
		call[struct{}](f, "browsingContext.navigate", params{"context": f.tab, "url": url, "wait": "complete"})
	}
}

func (f *firefox) run(script string) json.RawMessage {
	reply := call[struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}](f, "script.evaluate", params{"expression": fmt.Sprintf("JSON.stringify(%s)", script), "target": params{"context": f.tab}, "awaitPromise": false})
	require.Empty(f.t, reply.ExceptionDetails.Text)
	return json.RawMessage(reply.Result.Value)
}

func (f *firefox) screenshot() []byte {
	return call[struct{ Data []byte }](f, "browsingContext.captureScreenshot", params{"context": f.tab}).Data
}
