package attachment

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // registers the format
	"image/jpeg"
	"image/png"
	"path"
	"strings"

	"golang.org/x/image/draw"
	_ "golang.org/x/image/webp" // registers the format

	"github.com/openswarm/openswarm/pkg/agent"
	"github.com/openswarm/openswarm/pkg/task"
)

// The images of a request stay within what the strictest provider takes: 2,000 pixels on a side once there are many,
// and, in base64, 5 MB for one image and 20 MB for the request.
const (
	maxSide           = 2000
	maxImageBytes     = 3_500_000
	maxAllImagesBytes = 12_000_000

	// maxPixels bounds the memory that decoding takes, since a small file can claim any size.
	maxPixels   = 50_000_000
	jpegQuality = 85
)

// formatOfExtension has the extensions by which agents' programs take a file for an image.
var formatOfExtension = map[string]string{".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}

// imageBudget returns how many bytes each image may have among the given number of files.
func imageBudget(files int) int {
	return min(maxImageBytes, maxAllImagesBytes/min(files, task.MaxAttachments))
}

// picture is what a file's bytes say of it as an image. It is zero for any other file.
type picture struct {
	// format is empty unless the file is a whole image.
	format string
	// remark describes the image to an agent.
	remark string
	// shown is what a model can be sent, if anything. It has no Path yet.
	shown agent.Image
}

// inspect decodes all of an image, since a provider refuses a whole request for one that is damaged.
func inspect(content []byte, maxBytes int) picture {
	size, format, err := image.DecodeConfig(bytes.NewReader(content))
	if format == "" {
		return picture{}
	}
	remark := fmt.Sprintf("%s, %d×%d", strings.ToUpper(format), size.Width, size.Height)
	if err == nil && float64(size.Width)*float64(size.Height) > maxPixels {
		return picture{remark: remark + ", too large to show"}
	}
	decoded, _, err := image.Decode(bytes.NewReader(content))
	if err != nil || decoded.Bounds().Empty() {
		return picture{remark: "it begins like an image, but cannot be decoded"}
	}
	isTakenEverywhere := format == "png" || format == "jpeg"
	if isTakenEverywhere && longerSide(decoded) <= maxSide && len(content) <= maxBytes {
		return picture{format: format, remark: remark, shown: agent.Image{MediaType: "image/" + format, Content: content}}
	}
	shown, side := reduce(decoded, maxBytes)
	if side < longerSide(decoded) {
		remark += ", shown smaller"
	}
	return picture{format: format, remark: remark, shown: shown}
}

// fitName gives a name the extension of the image's format, and keeps any other file from passing for an image.
func (p picture) fitName(name string) string {
	switch claimed := formatOfExtension[strings.ToLower(path.Ext(name))]; {
	case claimed == p.format:
		return name
	case p.format == "":
		return name + ".bin"
	}
	return name + "." + p.format
}

// reduce encodes an image within maxSide and maxBytes, and returns the longer side that it then has.
// It prefers PNG, which keeps the text of a screenshot sharp.
func reduce(source image.Image, maxBytes int) (agent.Image, int) {
	for side := min(longerSide(source), maxSide); ; side = side * 3 / 4 {
		source = shrink(source, side)
		var encoded bytes.Buffer
		if png.Encode(&encoded, source) == nil && encoded.Len() <= maxBytes {
			return agent.Image{MediaType: "image/png", Content: encoded.Bytes()}, side
		}
		encoded.Reset()
		if jpeg.Encode(&encoded, onWhite(source), &jpeg.Options{Quality: jpegQuality}) == nil && encoded.Len() <= maxBytes {
			return agent.Image{MediaType: "image/jpeg", Content: encoded.Bytes()}, side
		}
	}
}

// shrink scales an image down until its longer side is side. Each step at most halves it, so no pixel is skipped.
func shrink(source image.Image, side int) image.Image {
	for longerSide(source) > side {
		from, longer := source.Bounds(), longerSide(source)
		next := max(side, longer/2)
		scale := func(length int) int { return max((length*next+longer/2)/longer, 1) }
		scaled := image.NewRGBA(image.Rect(0, 0, scale(from.Dx()), scale(from.Dy())))
		draw.ApproxBiLinear.Scale(scaled, scaled.Bounds(), source, from, draw.Src, nil)
		source = scaled
	}
	return source
}

// onWhite fills in what is transparent, which a JPEG would show as black.
func onWhite(source image.Image) image.Image {
	opaque := image.NewRGBA(source.Bounds())
	draw.Draw(opaque, opaque.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(opaque, opaque.Bounds(), source, source.Bounds().Min, draw.Over)
	return opaque
}

func longerSide(of image.Image) int { return max(of.Bounds().Dx(), of.Bounds().Dy()) }
