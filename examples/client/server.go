package main

import (
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// session is the server's side of one connection.
type session struct{ loggedIn bool }

// answer returns the reply to a line, or "" if it needs none.
func (s *session) answer(line string) string {
	verb, argument, _ := strings.Cut(line, " ")
	switch {
	case verb != "request":
		s.loggedIn = verb == "login"
		return ""
	case s.loggedIn:
		return "done " + argument
	default:
		return "denied " + argument
	}
}

// server answers requests on a loopback port, and is unreliable on purpose.
type server struct {
	listener net.Listener
	// busyFor is how many of the first connections it turns away.
	busyFor int
	// dropAt is a line. The first time that it comes, the server hangs up without a reply.
	dropAt  string
	dropped atomic.Bool

	goroutines sync.WaitGroup
}

func startServer(busyFor int, dropAt string) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &server{listener: listener, busyFor: busyFor, dropAt: dropAt}
	s.goroutines.Go(s.accept)
	return s, nil
}

func (s *server) address() string { return s.listener.Addr().String() }

// stop refuses new connections, and waits for the clients to close theirs.
func (s *server) stop() error {
	err := s.listener.Close()
	s.goroutines.Wait()
	return err
}

func (s *server) accept() {
	for accepted := 0; ; accepted++ {
		socket, err := s.listener.Accept()
		if err != nil {
			return
		}
		isBusy := accepted < s.busyFor
		s.goroutines.Go(func() { s.serve(newTCPConn(socket), isBusy) })
	}
}

func (s *server) serve(conn Conn, isBusy bool) {
	defer conn.Close()
	if isBusy {
		conn.Send("busy")
		return
	}
	conn.Send("ready")
	var user session
	for {
		line, err := conn.Receive(context.Background())
		if err != nil {
			return
		}
		if line == s.dropAt {
			droppedBefore := s.dropped.Swap(true)
			if !droppedBefore {
				return
			}
		}
		reply := user.answer(line)
		if reply != "" {
			conn.Send(reply)
		}
	}
}
