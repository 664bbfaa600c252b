package main

type checkCommand struct{ inputFlags }

func (*checkCommand) Help() string {
	return `Examples:

    fsmgen check order.fsm
    fsmgen check --strict ./machines
    fsmgen check --format json order.fsm`
}

func (c *checkCommand) Run() error {
	_, err := c.reader().Read(c.Paths)
	return err
}
