package main

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

const hotLock, hotCounter = "hot:lock", "hot:counter"

// A context that cannot be cancelled takes rueidis's fastest path.
var ctx = context.Background()

// The flush delay is the one that its docs suggest. With it, and on one connection, it writes large batches.
func clientOption(address string) rueidis.ClientOption {
	return rueidis.ClientOption{
		InitAddress:       []string{address},
		PipelineMultiplex: -1,
		MaxFlushDelay:     20 * time.Microsecond,
	}
}

func connectRueidis(address string) (contender, error) {
	redis, err := rueidis.NewClient(clientOption(address))
	return func(work string, me *caller) func() error {
		switch work {
		case "get":
			return func() error {
				found, err := redis.Do(ctx, redis.B().Get().Key(me.key).Build()).ToString()
				return check(found == me.value, err)
			}
		case "set":
			return func() error {
				return redis.Do(ctx, redis.B().Set().Key(me.key).Value(me.value).Build()).Error()
			}
		case "near-hit":
			var keys []string
			for index := range me.elements {
				keys = append(keys, "near::"+me.key+":"+strconv.Itoa(index))
			}
			return func() error {
				turn := me.operations % len(keys)
				found, err := redis.DoCache(ctx, redis.B().Get().Key(keys[turn]).Cache(), time.Hour).ToString()
				return check(found == me.elements[turn], err)
			}
		case "range":
			return func() error {
				found, err := redis.Do(ctx, redis.B().Lrange().Key(me.key).Start(0).Stop(-1).Build()).AsStrSlice()
				return check(slices.Equal(found, me.elements), err)
			}
		}
		return nil
	}, err
}

func connectRueidisLock(address string) (contender, error) {
	// What its README advises for one server of version 7.0.5 or later.
	locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
		ClientOption:   clientOption(address),
		KeyMajority:    1,
		NoLoopTracking: true,
	})
	if err != nil {
		return nil, err
	}
	// The locker's connection tracks every key that it reads, so the counter gets a client of its own.
	redis, err := rueidis.NewClient(clientOption(address))
	holding := func(ctx context.Context, name string, body func() error) func() error {
		return func() error {
			_, release, err := locker.WithContext(ctx, name)
			if err != nil {
				return err
			}
			defer release()
			return body()
		}
	}
	// With two cores, a waiter now and then misses its wake-up and would wait for good.
	persistently := func(name string, body func() error) func() error {
		return func() error {
			for {
				limited, cancel := context.WithTimeout(ctx, time.Second)
				err := holding(limited, name, body)()
				cancel()
				if !errors.Is(err, context.DeadlineExceeded) {
					return err
				}
			}
		}
	}
	return func(work string, me *caller) func() error {
		switch work {
		case "lock":
			return holding(ctx, me.key, func() error { return nil })
		case "hot-lock":
			return persistently(hotLock, func() error {
				count, err := redis.Do(ctx, redis.B().Get().Key(hotCounter).Build()).AsInt64()
				if err != nil {
					return err
				}
				next := strconv.FormatInt(count+1, 10)
				return redis.Do(ctx, redis.B().Set().Key(hotCounter).Value(next).Build()).Error()
			})
		}
		return nil
	}, err
}

func check(right bool, err error) error {
	if err == nil && !right {
		return errors.New("wrong reply")
	}
	return err
}
