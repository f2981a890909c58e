package canvas

import (
	"bytes"
	"slices"
	"time"

	"codeberg.org/go-pdf/fpdf"
)

// PDF returns the drawing as one page, with the letters that it uses embedded as TrueType.
func (c *Canvas) PDF() ([]byte, error) {
	page := &pdfPage{Fpdf: fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: c.Width, Ht: c.Height}}), alpha: 0xff, fonts: map[string]bool{}}
	// A date or a map's order would give other bytes on each run.
	page.SetCreationDate(time.Unix(0, 0).UTC())
	page.SetModificationDate(time.Unix(0, 0).UTC())
	page.SetCatalogSort(true)
	page.SetProducer("flow", false)
	page.AddPage()
	page.SetLineJoinStyle("round")
	for _, mark := range c.marks {
		switch m := mark.(type) {
		case polyline:
			page.usePen(m.pen)
			page.trace(m.points)
			page.DrawPath("S")
		case polygon:
			page.useFill(m.fill)
			page.trace(m.points)
			page.DrawPath("f")
		case disc:
			page.useFill(m.fill)
			p := m.arcs()
			page.MoveTo(p[0].X, p[0].Y)
			for i := 1; i < len(p); i += 3 {
				page.CurveBezierCubicTo(p[i].X, p[i].Y, p[i+1].X, p[i+1].Y, p[i+2].X, p[i+2].Y)
			}
			page.DrawPath("f")
		case Text:
			page.write(m)
		}
	}
	var file bytes.Buffer
	err := page.Output(&file)
	return file.Bytes(), err
}

// A pdfPage remembers its state, so as to write only changes.
type pdfPage struct {
	*fpdf.Fpdf
	alpha uint8
	pen   Pen
	fill  Color
	fonts map[string]bool
}

func (p *pdfPage) useAlpha(alpha uint8) {
	if alpha != p.alpha {
		p.alpha = alpha
		p.SetAlpha(round(float64(alpha)/0xff), "Normal")
	}
}

func (p *pdfPage) usePen(pen Pen) {
	p.useAlpha(pen.Color.A)
	if pen.Color != p.pen.Color || pen.Width != p.pen.Width || !slices.Equal(pen.Dash, p.pen.Dash) {
		p.pen = pen
		p.SetDrawColor(int(pen.Color.R), int(pen.Color.G), int(pen.Color.B))
		p.SetLineWidth(pen.Width)
		p.SetDashPattern(pen.Dash, 0)
	}
}

func (p *pdfPage) useFill(fill Color) {
	p.useAlpha(fill.A)
	if fill != p.fill {
		p.fill = fill
		p.SetFillColor(int(fill.R), int(fill.G), int(fill.B))
	}
}

func (p *pdfPage) trace(points []Point) {
	p.MoveTo(points[0].X, points[0].Y)
	for _, point := range points[1:] {
		p.LineTo(point.X, point.Y)
	}
}

func (p *pdfPage) write(text Text) {
	style := ""
	if text.Font.Bold {
		style = "B"
	}
	if !p.fonts[style] {
		p.fonts[style] = true
		// A copy, since fpdf writes into the bytes while it cuts the subset.
		p.AddUTF8FontFromBytes("LiberationSans", style, bytes.Clone(text.Font.file()))
	}
	p.SetFont("LiberationSans", style, text.Font.Size)
	p.useFill(text.Color)
	p.SetTextColor(int(text.Color.R), int(text.Color.G), int(text.Color.B))
	at, along := text.origin(), text.Turn.direction()
	if text.Turn == Level {
		p.Text(at.X, at.Y, text.Font.drawable(text.String))
		return
	}
	// PDF counts upwards from the foot of the page.
	_, height := p.GetPageSize()
	p.TransformBegin()
	p.Transform(fpdf.TransformMatrix{A: along.X, B: -along.Y, C: along.Y, D: along.X, E: at.X, F: height - at.Y})
	p.Text(0, height, text.Font.drawable(text.String))
	p.TransformEnd()
}
