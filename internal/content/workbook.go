package content

import (
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/unpack"
)

const workbookPart = "xl/workbook.xml"

// A workbook holds what an xlsx file's sheets share. It is decoded from four files in the zip: the workbook, its
// relations, its shared strings and its styles.
type workbook struct {
	Sheets []struct {
		Name     string `xml:"name,attr"`
		State    string `xml:"state,attr"`
		Relation string `xml:"id,attr"`
	} `xml:"sheets>sheet"`
	Relations []struct {
		ID     string `xml:"Id,attr"`
		Type   string `xml:"Type,attr"`
		Target string `xml:"Target,attr"`
	} `xml:"Relationship"`
	Strings []richText     `xml:"si"`
	Formats []numberFormat `xml:"numFmts>numFmt"`
	Styles  []numberFormat `xml:"cellXfs>xf"`
}

type numberFormat struct {
	ID   int    `xml:"numFmtId,attr"`
	Code string `xml:"formatCode,attr"`
}

type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

func (t richText) String() string { return t.Text + strings.Join(t.Runs, "") }

type cell struct {
	Address string   `xml:"r,attr"`
	Type    string   `xml:"t,attr"`
	Style   int      `xml:"s,attr"`
	Value   string   `xml:"v"`
	Formula string   `xml:"f"`
	Inline  richText `xml:"is"`
}

// addWorkbook adds the cells of an xlsx file's sheets. Of the file's parts, it returns those that are neither sheets
// nor what every workbook has, such as pictures and comments.
func addWorkbook(h *hash, archive *unpack.Zip, parts []string) (others []string, _ error) {
	var book workbook
	read := map[string]bool{"[Content_Types].xml": true, "_rels/.rels": true, "xl/calcChain.xml": true}
	decode := func(name string) error {
		read[name] = true
		data, err := archive.Read(name)
		if err != nil {
			return err
		}
		return xml.Unmarshal(data, &book)
	}
	if err := errors.Join(decode(workbookPart), decode("xl/_rels/workbook.xml.rels")); err != nil {
		return nil, err
	}
	targets := map[string]string{}
	for _, relation := range book.Relations {
		name, absolute := strings.CutPrefix(relation.Target, "/")
		if !absolute {
			name = path.Join("xl", name)
		}
		targets[relation.ID] = name
		if kind := path.Base(relation.Type); (kind == "sharedStrings" || kind == "styles") && !read[name] && archive.Has(name) {
			if err := decode(name); err != nil {
				return nil, err
			}
		}
	}
	formats := book.numberFormats()
	for _, sheet := range book.Sheets {
		name := targets[sheet.Relation]
		if read[name] {
			return nil, errLayout
		}
		read[name] = true
		part, err := archive.Open(name)
		if err != nil {
			return nil, err
		}
		h.text("sheet", sheet.Name, strings.TrimPrefix(sheet.State, "visible"))
		if err := errors.Join(book.addSheet(h, xml.NewDecoder(part), formats), part.Close()); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(parts, func(name string) bool {
		return read[name] || strings.HasPrefix(name, "docProps/") || strings.HasPrefix(name, "xl/theme/")
	}), nil
}

// numberFormats returns each style's number format: its code, or the number of a built-in one.
func (b *workbook) numberFormats() map[int]string {
	codes, formats := map[int]string{}, map[int]string{0: "0"}
	for _, format := range b.Formats {
		codes[format.ID] = "=" + format.Code
	}
	for i, style := range b.Styles {
		if formats[i] = codes[style.ID]; formats[i] == "" {
			formats[i] = strconv.Itoa(style.ID)
		}
	}
	return formats
}

// addSheet adds each cell, and whatever hides a cell or changes what it shows.
func (b *workbook) addSheet(h *hash, sheet *xml.Decoder, formats map[int]string) error {
	for {
		token, err := sheet.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		element, _ := token.(xml.StartElement)
		attribute := func(name string) string {
			if i := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
				return element.Attr[i].Value
			}
			return ""
		}
		switch name := element.Name.Local; name {
		case "c":
			var c cell
			if err := sheet.DecodeElement(&c, &element); err != nil {
				return err
			}
			if kind, value := b.valueOf(c); value != "" || c.Formula != "" {
				h.text(name, c.Address, kind, value, c.Formula, formats[c.Style])
			}
		case "row", "col":
			if hidden, _ := strconv.ParseBool(attribute("hidden")); hidden {
				h.text(name, attribute("r"), attribute("min"), attribute("max"))
			}
		case "mergeCell", "conditionalFormatting", "hyperlink":
			h.text(name, attribute("ref"), attribute("sqref"))
		}
	}
}

// valueOf returns a cell's type and value, in one spelling of the several that a library may choose.
func (b *workbook) valueOf(c cell) (kind, value string) {
	switch c.Type {
	case "", "n":
		if number, err := strconv.ParseFloat(c.Value, 64); err == nil {
			return "n", strconv.FormatFloat(number, 'g', -1, 64)
		}
	case "s":
		if i, err := strconv.Atoi(c.Value); err == nil && i >= 0 && i < len(b.Strings) {
			return "str", b.Strings[i].String()
		}
	case "inlineStr":
		return "str", c.Inline.String()
	}
	return c.Type, c.Value
}
