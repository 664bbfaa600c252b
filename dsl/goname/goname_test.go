package goname

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExported(t *testing.T) {
	for name, want := range map[string]string{
		"V_TASK_COMPLETED": "VTaskCompleted", "BGPOpen": "BGPOpen", "NEW": "New", "TCP_open": "TCPOpen",
		"approved": "Approved", "état_fermé": "ÉtatFermé", "開く": "X開く", "_1st": "X1st",
	} {
		assert.Equal(t, want, exported(name))
	}
}

func TestNamesGainTheMachinesOutsideItsOwnPackage(t *testing.T) {
	for name, want := range map[string]string{
		"State": "OrderState", "New": "NewOrderMachine", "Restore": "RestoreOrderMachine", "ErrRejected": "ErrOrderRejected",
		"ParseState": "ParseOrderState", "RunCases": "RunOrderCases",
	} {
		assert.Equal(t, want, In("shop", "Order").Fixed(name))
		assert.Equal(t, name, In("order", "Order").Fixed(name))
		assert.Equal(t, name, In("traffic_light", "TrafficLight").Fixed(name))
	}
}
