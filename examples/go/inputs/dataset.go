// Package inputs reads the handwritten digits and a perceptron's starting weights.
package inputs

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"strconv"
	"strings"

	weft "github.com/tensorweft/tensorweft/bindings/go"
)

// BatchSize is how many images make one training step.
const BatchSize = 64

const (
	pixelsPerImage  = 64
	brightest       = 16
	classes         = 10
	trainingPercent = 82
)

// Examples are images with their labels.
type Examples struct {
	Pixels []float32 // 64 an image, from 0 to 1.
	Labels []int64
}

// Count returns the number of images.
func (e Examples) Count() int { return len(e.Labels) }

func (e Examples) rows(first, end int) Examples {
	if end > e.Count() {
		end = e.Count()
	}
	return Examples{e.Pixels[first*pixelsPerImage : end*pixelsPerImage], e.Labels[first:end]}
}

// Batches cuts e up, in order.
func (e Examples) Batches() (batches []Examples) {
	for first := 0; first < e.Count(); first += BatchSize {
		batches = append(batches, e.rows(first, first+BatchSize))
	}
	return batches
}

// Tensors copies e into s.
func (e Examples) Tensors(s *weft.Scope) (images, labels *weft.Tensor) {
	return weft.FromSlice(s, e.Pixels, e.Count(), pixelsPerImage), weft.FromSlice(s, e.Labels, e.Count())
}

// ReadExamples reads rows of 64 pixels from 0 to 16 and a label from 0 to 9. It returns those to
// train on, in whole batches if there are enough, and those to test on.
//
// Commas, semicolons, tabs or spaces separate the values. A header may put the label in any column.
func ReadExamples(path string) (train, test Examples, err error) {
	text, err := os.ReadFile(path)
	if problem := new(fs.PathError); errors.As(err, &problem) {
		cause := problem.Err.Error()
		return train, test, fmt.Errorf("%s: %s%s", path, strings.ToUpper(cause[:1]), cause[1:])
	}
	var all Examples
	labelColumn := pixelsPerImage
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "").Replace(string(text))
	for index, line := range strings.Split(lines, "\n") {
		switch cells := splitRow(line); {
		case len(cells) == 0:
		case strings.ContainsRune(line, 0):
			return train, test, fmt.Errorf("%s:%d: a zero byte; this is not UTF-8 text", path, index+1)
		case all.Count() == 0 && isHeader(cells):
			labelColumn = findLabel(cells)
		default:
			if err := all.add(cells, labelColumn); err != nil {
				return train, test, fmt.Errorf("%s:%d: %w", path, index+1, err)
			}
		}
	}
	switch all.Count() {
	case 0:
		return train, test, fmt.Errorf("%s: found no rows of %d numbers", path, pixelsPerImage+1)
	case 1:
		return train, test, fmt.Errorf("%s needs an image to train on and one to test on", path)
	}
	split := all.Count() * trainingPercent / 100
	if split > BatchSize {
		split -= split % BatchSize
	}
	return all.rows(0, split), all.rows(split, all.Count()), nil
}

func splitRow(line string) []string {
	cells := strings.Fields(line)
	for _, separator := range []string{",", ";"} {
		if strings.Contains(line, separator) {
			cells = strings.Split(line, separator)
		}
	}
	for i, cell := range cells {
		cells[i] = strings.Trim(cell, " \t\"")
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func isHeader(cells []string) bool {
	for _, cell := range cells {
		if _, err := strconv.ParseFloat(cell, 64); err == nil {
			return false
		}
	}
	return true
}

func findLabel(header []string) int {
	for column, name := range header {
		switch strings.ToLower(name) {
		case "label", "labels", "target", "class", "digit", "y":
			if column <= pixelsPerImage {
				return column
			}
		}
	}
	return pixelsPerImage
}

func (e *Examples) add(cells []string, labelColumn int) error {
	if len(cells) != pixelsPerImage+1 {
		return fmt.Errorf("expected %d values but found %d", pixelsPerImage+1, len(cells))
	}
	for column, cell := range cells {
		what, limit := "pixel", float64(brightest)
		if column == labelColumn {
			what, limit = "label", classes-1
		}
		// Refusing fractions catches pixels that were divided by 16 already.
		value, err := strconv.ParseFloat(cell, 64)
		if err != nil || value < 0 || value > limit || value != math.Floor(value) {
			return fmt.Errorf("column %d is %.40q; a %s is a whole number from 0 to %g",
				column+1, cell, what, limit)
		}
		if column == labelColumn {
			e.Labels = append(e.Labels, int64(value))
		} else {
			e.Pixels = append(e.Pixels, float32(value)/brightest)
		}
	}
	return nil
}
