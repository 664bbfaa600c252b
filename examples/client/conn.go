package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

// Conn is a connection that carries lines of text. The simulation test has one without a network.
type Conn interface {
	// Send writes a line. If it cannot, it closes the connection, so that Receive reports the loss.
	Send(line string)
	// Receive waits for a line. If ctx ends first, it closes the connection.
	Receive(ctx context.Context) (string, error)
	Close()
}

// dialLimit bounds a dial together with the server's greeting, and sendLimit one write.
const (
	dialLimit = 5 * time.Second
	sendLimit = time.Second
)

// dialTCP connects to a server, and waits for it to say that it is ready.
func dialTCP(ctx context.Context, address string) (Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := newTCPConn(socket)
	greeting, err := conn.Receive(ctx)
	if err == nil && greeting != "ready" {
		err = errors.New("the server is " + greeting)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

type tcpConn struct {
	socket net.Conn
	lines  *bufio.Reader
}

func newTCPConn(socket net.Conn) *tcpConn { return &tcpConn{socket, bufio.NewReader(socket)} }

// Send is quick enough for a hook. Only one request is unanswered at a time, so the socket's buffer has room.
func (c *tcpConn) Send(line string) {
	err := c.socket.SetWriteDeadline(time.Now().Add(sendLimit))
	if err == nil {
		_, err = fmt.Fprintln(c.socket, line)
	}
	if err != nil {
		c.Close()
	}
}

func (c *tcpConn) Receive(ctx context.Context) (string, error) {
	stop := context.AfterFunc(ctx, c.Close)
	defer stop()
	line, err := c.lines.ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}

// Close has no error to report, since the client sends an unanswered request again in any case.
func (c *tcpConn) Close() { _ = c.socket.Close() }
