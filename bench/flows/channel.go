package main

import (
	"fmt"
	"os"
	"strconv"
	"time"
)

func main() {
	rounds, err := strconv.Atoi(os.Args[1])
	if err != nil {
		panic(err)
	}
	ping, pong := make(chan int), make(chan int)
	go func() {
		for ball := range ping {
			pong <- ball + 1
		}
	}()

	ball := 0
	start := time.Now()
	for range rounds {
		ping <- ball
		ball = <-pong
	}
	elapsed := time.Since(start)

	if ball != rounds {
		panic("a message was lost")
	}
	fmt.Println(float64(elapsed) / float64(2*rounds))
}
