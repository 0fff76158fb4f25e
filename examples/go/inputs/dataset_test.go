package inputs

import (
	"os"
	"reflect"
	"strings"
	"testing"
)

func read(t *testing.T, text string) (train, test Examples, err error) {
	path := t.TempDir() + "/rows.csv"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadExamples(path)
}

var (
	pixels = "16" + strings.Repeat(",0", pixelsPerImage-1)
	plain  = pixels + ",3\n" + pixels + ",7\n"
	names  = strings.Repeat(",pixel", pixelsPerImage)
)

func TestCommonDialectsGiveTheSameExamples(t *testing.T) {
	image := append([]float32{1}, make([]float32, pixelsPerImage-1)...)
	want := []Examples{{image, []int64{3}}, {image, []int64{7}}}
	for name, text := range map[string]string{
		"plain":       plain,
		"windows":     "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n\r\n"),
		"semicolons":  strings.ReplaceAll(plain, ",", ";"),
		"tabs":        strings.ReplaceAll(plain, ",", ".0\t"),
		"quoted":      strings.ReplaceAll(plain, ",0", `, "0"`),
		"header":      names[1:] + ",target\n" + plain,
		"label first": "Label" + names + "\n3," + pixels + "\n7," + pixels,
	} {
		train, test, err := read(t, text)
		if got := []Examples{train, test}; err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestABadValueIsNamedWithItsPlace(t *testing.T) {
	for text, want := range map[string]string{
		plain + pixels + ",10":                  `:3: column 65 is "10"; a label`,
		strings.Replace(plain, "16", "0.5", 1):  `:1: column 1 is "0.5"; a pixel`,
		strings.Replace(plain, "16", "NaN", 1):  `:1: column 1 is "NaN"`,
		strings.Replace(plain, ",0,", ",,", 1):  `:1: column 2 is ""`,
		strings.Replace(plain, ",3", ",3,4", 1): ":1: expected 65 values but found 66",
	} {
		if _, _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
