package attachment_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"testing"

	"github.com/openswarm/openswarm/internal/attachment"
)

// onePixelWebP is a lossless WebP.
const onePixelWebP = "UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA=="

func encodePNG(t *testing.T, picture image.Image) []byte {
	t.Helper()
	var encoded bytes.Buffer
	check(t, png.Encode(&encoded, picture))
	return encoded.Bytes()
}

func TestImagesAreTypedByTheirBytesAndMadeFitForAModel(t *testing.T) {
	t.Parallel()
	small := image.NewGray(image.Rect(0, 0, 40, 30))
	screenshot := encodePNG(t, small)
	var photo, drawing bytes.Buffer
	check(t, jpeg.Encode(&photo, small, nil))
	check(t, gif.Encode(&drawing, small, nil))
	webp, err := base64.StdEncoding.DecodeString(onePixelWebP)
	check(t, err)
	claimsToBeVast := append([]byte("GIF89a\xff\xff\xff\xff"), drawing.Bytes()[10:]...)

	f := newFixture(t)
	for _, c := range []struct {
		name    string
		content []byte
		// listed is how the prompt's line goes on after the folder, and shown is what the model gets.
		listed, shown string
		isUnchanged   bool
	}{
		{"shot", screenshot, "01-shot.png (", "image/png 40x30", true},
		{"photo.png", photo.Bytes(), "01-photo.png.jpeg (", "image/jpeg 40x30", true},
		{"photo.JPG", photo.Bytes(), "01-photo.JPG (", "image/jpeg 40x30", true},
		{"a.gif", drawing.Bytes(), "GIF, 40×30; image 1 of this message", "image/png 40x30", false},
		{"a.webp", webp, "WEBP, 1×1", "image/png 1x1", false},
		{"wide.png", encodePNG(t, image.NewGray(image.Rect(0, 0, 9000, 90))), "9000×90, shown smaller", "image/png 2000x20", false},
		{"line.png", encodePNG(t, image.NewGray(image.Rect(0, 0, 1, 5000))), "shown smaller", "image/png 1x2000", false},
		{"cut.png", screenshot[:len(screenshot)-20], "cannot be decoded", "", false},
		{"page.png", []byte("<html>"), "01-page.png.bin (6 B)", "", false},
		{"vast.gif", claimsToBeVast, "65535×65535, too large to show", "", false},
	} {
		layout := f.layOut(offer(c.name, c.content))
		contains(t, layout.Prompt, c.listed)
		var shown string
		for _, sent := range layout.Images {
			size, format, err := image.DecodeConfig(bytes.NewReader(sent.Content))
			check(t, err)
			shown = fmt.Sprintf("image/%s %dx%d", format, size.Width, size.Height)
			if sent.MediaType != "image/"+format || f.read("", sent.Path) != string(sent.Content) ||
				bytes.Equal(sent.Content, c.content) != c.isUnchanged {
				t.Errorf("%s is sent as %s at %s, with %d bytes", c.name, sent.MediaType, sent.Path, len(sent.Content))
			}
		}
		if shown != c.shown {
			t.Errorf("%s is shown as %q, want %q", c.name, shown, c.shown)
		}
	}
}

func TestAnImageAmongManyFilesGetsItsShareOfARequest(t *testing.T) {
	t.Parallel()
	noise := image.NewGray(image.Rect(0, 0, 1200, 1200))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix) // it never fails
	offers := []attachment.Offer{offer("noise.png", encodePNG(t, noise))}
	for i := range 19 {
		offers = append(offers, offer("note", []byte{byte(i)}))
	}
	images := newFixture(t).layOut(offers...).Images
	if len(images) != 1 || len(images[0].Content) > 12_000_000/20 {
		t.Errorf("got %d images, want one within a twentieth of 12 MB", len(images))
	}
}
