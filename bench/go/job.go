package main

import (
	"fmt"
	"log"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A job is one timed window of one kind of work.
type job struct {
	work                                                      string
	firstCaller, callers, size, elements, millis, sampleEvery int
}

// A caller is one goroutine's data, count and timings.
type caller struct {
	key, value string
	elements   []string
	operations int
	latencies  []time.Duration
}

func parseJob(line string) (j job, err error) {
	_, err = fmt.Sscan(line, &j.work, &j.firstCaller, &j.callers, &j.size, &j.elements, &j.millis, &j.sampleEvery)
	return j, err
}

func (j job) text(number int) string {
	unit := strconv.Itoa(number) + "."
	return strings.Repeat(unit, j.size/len(unit)+1)[:j.size]
}

func (j job) caller(number int) *caller {
	me := &caller{key: "key:" + strconv.Itoa(number), value: j.text(number)}
	for index := range j.elements {
		me.elements = append(me.elements, j.text(number*j.elements+index))
	}
	return me
}

// run does the job and returns its tally line.
func (j job) run(client contender) string {
	callers := make([]*caller, j.callers)
	for i := range callers {
		callers[i] = j.caller(j.firstCaller + i)
	}
	var stop atomic.Bool
	var running sync.WaitGroup
	start := time.Now()
	time.AfterFunc(time.Duration(j.millis)*time.Millisecond, func() { stop.Store(true) })
	for i, me := range callers {
		operation := client(j.work, me)
		if operation == nil {
			log.Fatalf("this contender has no `%s` work", j.work)
		}
		running.Go(func() { me.repeat(operation, &stop, i%j.sampleEvery, j.sampleEvery) })
	}
	running.Wait()
	elapsed := time.Since(start)

	operations := 0
	var latencies []byte
	for _, me := range callers {
		operations += me.operations
		for _, latency := range me.latencies {
			latencies = strconv.AppendInt(append(latencies, ' '), latency.Nanoseconds(), 10)
		}
	}
	return fmt.Sprintf("%d %d 0%s", operations, elapsed.Nanoseconds(), latencies)
}

func (me *caller) repeat(operation func() error, stop *atomic.Bool, untilSample, sampleEvery int) {
	for ; me.operations == 0 || !stop.Load(); me.operations++ {
		var start time.Time
		if untilSample == 0 {
			start = time.Now()
		}
		if err := operation(); err != nil {
			log.Fatalf("%s: %v", me.key, err)
		}
		if untilSample == 0 {
			me.latencies = append(me.latencies, time.Since(start))
			untilSample = sampleEvery
		}
		untilSample--
	}
}
