package main

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"strconv"
	"strings"

	weft "github.com/tensorweft/tensorweft/bindings/go"
	"github.com/tensorweft/tensorweft/examples/go/launch"
)

const usage = `Usage: digits [FLAGS]

Trains a perceptron on handwritten digits, split across two processes: the trainer holds the first
layer and the server the other two. The first 82% of the images, in whole batches of 64, are for
training and the rest for testing.

Under a launcher that sets RANK and WORLD_SIZE it joins that group instead of starting its own.

  --data FILE            CSV rows of 64 pixels and a label (default: the bundled digits)
  --init FILE            Starting weights, as safetensors (default: the bundled ones)
  --optimizer NAME       sgd (the default), adagrad, adam or adamw
  --lr RATE              Learning rate (default: sgd 0.1, adagrad 0.02, others 0.002)
  --momentum FACTOR      For sgd (default: 0)
  --weight-decay FACTOR  Weight decay (default: adamw 0.01, others 0)
  --epochs N             Passes over the training images (default: 10)
  --transport NAME       Allow only shm or tcp
  --losses FILE          Write each step's loss on a line
`

var defaultRates = map[string]float64{"sgd": 0.1, "adagrad": 0.02, "adam": 0.002, "adamw": 0.002}

type settings struct {
	dataFile, weightsFile string
	lossesFile            string // Empty for none.
	optimizer             weft.OptimizerSpec
	epochs                int
	transport             string // Empty for any.
}

// An option is what one flag needs, and how it takes that. Package flag would word its errors
// differently from the other digits programs.
type option struct {
	needs string
	set   func(value string) (ok bool)
}

func file(path *string) option {
	return option{"a file", func(value string) bool { *path = value; return value != "" }}
}

func choice(chosen *string, choices ...string) option {
	return option{"one of " + strings.Join(choices, ", "), func(value string) bool {
		*chosen = strings.ToLower(value)
		for _, each := range choices {
			if each == *chosen {
				return true
			}
		}
		return false
	}}
}

func factor(options map[string]float64, name string) option {
	return option{"a number that is at least 0", func(value string) bool {
		number, err := strconv.ParseFloat(value, 64)
		options[name] = number
		return err == nil && number >= 0 && !math.IsInf(number, 0)
	}}
}

func count(number *int) option {
	return option{"a whole number that is at least 1", func(value string) bool {
		var err error
		*number, err = strconv.Atoi(value)
		return err == nil && *number >= 1
	}}
}

func parseFlags(words []string) (settings, error) {
	numbers := map[string]float64{}
	s := settings{
		dataFile:    launch.Bundled("examples/digits/data/digits.csv"),
		weightsFile: launch.Bundled("examples/digits/data/init.safetensors"),
		optimizer:   weft.OptimizerSpec{Algorithm: "sgd", Options: numbers},
		epochs:      10,
	}
	err := parse(words, map[string]option{
		"--data":         file(&s.dataFile),
		"--init":         file(&s.weightsFile),
		"--optimizer":    choice(&s.optimizer.Algorithm, "sgd", "adagrad", "adam", "adamw"),
		"--lr":           factor(numbers, "lr"),
		"--momentum":     factor(numbers, "momentum"),
		"--weight-decay": factor(numbers, "weight_decay"),
		"--epochs":       count(&s.epochs),
		"--transport":    choice(&s.transport, "shm", "tcp"),
		"--losses":       file(&s.lossesFile),
	})
	if _, given := numbers["lr"]; !given {
		numbers["lr"] = defaultRates[s.optimizer.Algorithm]
	}
	if numbers["momentum"] == 0 {
		delete(numbers, "momentum")
	} else if err == nil && s.optimizer.Algorithm != "sgd" {
		err = errors.New("--momentum is for sgd, not " + s.optimizer.Algorithm)
	}
	return s, err
}

func parse(words []string, options map[string]option) error {
	for i := 0; i < len(words); i++ {
		name, value, joined := strings.Cut(words[i], "=")
		o, known := options[name]
		switch {
		case name == "-h" || name == "--help":
			return flag.ErrHelp
		case !strings.HasPrefix(name, "-"):
			return fmt.Errorf("unexpected argument %q", words[i])
		case !known:
			return errors.New("unknown flag " + name)
		case !joined && (i+1 == len(words) || strings.HasPrefix(words[i+1], "--")):
			return fmt.Errorf("%s needs %s", name, o.needs)
		case !joined:
			i++
			value = words[i]
		}
		if !o.set(value) {
			return fmt.Errorf("%s needs %s, not %q", name, o.needs, value)
		}
	}
	return nil
}
