// The Go peers: bench-go CONTENDER TOPOLOGY ADDRESS. The lines that it exchanges with the harness are
// described in ../worker.
package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
)

// A contender returns the operation that one caller repeats for a kind of work, or nil if it has none.
type contender func(work string, me *caller) func() error

var contenders = map[string]func(address string) (contender, error){
	"rueidis":     connectRueidis,
	"rueidislock": connectRueidisLock,
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 || contenders[os.Args[1]] == nil || os.Args[2] != "single" {
		log.Fatal("expected rueidis or rueidislock, then single HOST:PORT")
	}
	client, err := contenders[os.Args[1]](os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		job, err := parseJob(lines.Text())
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(job.run(client))
	}
}
