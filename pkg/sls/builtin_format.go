package sls

import (
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/value"
)

var errSerializer = errors.New("serializer: must be yaml or json")

type serializeArgs struct {
	Serializer   string      `arg:"serializer,required" doc:"yaml or json"`
	Data         value.Value `arg:"obj" doc:"what to write"`
	FlowStyle    value.Value `arg:"default_flow_style" doc:"yaml: true for one line, false for blocks; by default the innermost lists and mappings take one line"`
	SortKeys     *bool       `arg:"sort_keys" doc:"by default true for yaml and false for json"`
	Indent       value.Value `arg:"indent" doc:"json: spaces per level"`
	Separators   value.Value `arg:"separators" doc:"json: what follows an item, and what follows a key"`
	AllowUnicode bool        `arg:"allow_unicode" doc:"has no effect: text is never escaped needlessly"`
	Width        int         `arg:"width" doc:"has no effect: no line is folded"`
}

func serialize(_ *Renderer, a *serializeArgs) (value.Value, error) {
	sorted := a.Serializer == "yaml"
	if a.SortKeys != nil {
		sorted = *a.SortKeys
	}
	switch {
	case a.Serializer == "json":
		return jinja.FilterText("json", a.Data, value.DictOf("sort_keys", sorted, "indent", a.Indent, "separators", a.Separators))
	case a.Serializer != "yaml":
		return nil, errSerializer
	case a.Indent != nil && a.Indent != int64(2):
		return nil, errors.New("indent: YAML is always indented by 2")
	}
	return jinja.FilterText("yaml", a.Data, value.DictOf("sort_keys", sorted, "flow_style", a.FlowStyle))
}

type deserializeArgs struct {
	Serializer string `arg:"serializer,required" doc:"yaml or json"`
	Text       string `arg:"stream_or_string,required" doc:"what to read"`
}

func deserialize(r *Renderer, a *deserializeArgs) (value.Value, error) {
	switch a.Serializer {
	case "json":
		return value.FromJSON([]byte(a.Text))
	case "yaml":
		return r.parseYAML("the text", []byte(a.Text))
	}
	return nil, errSerializer
}

type textArgs struct {
	Text string `arg:"instr,required" doc:"the text"`
}

// asFilter makes a function of the template filter that does the same.
func asFilter(name string) func(*Renderer, *textArgs) (value.Value, error) {
	return func(_ *Renderer, a *textArgs) (value.Value, error) { return jinja.FilterText(name, a.Text, nil) }
}

type timeArgs struct {
	Format string `arg:"format" default:"\"%A, %d. %B %Y %I:%M%p\"" doc:"as for strftime"`
}

func presentTime(_ *Renderer, a *timeArgs) (value.Value, error) {
	return jinja.FilterText("strftime", nil, value.DictOf("format", a.Format))
}

type bannerArgs struct {
	Width   int     `arg:"width" default:"72" doc:"the width of the box"`
	Comment string  `arg:"commentchar" default:"\"#\"" doc:"what starts and ends each line"`
	Border  string  `arg:"borderchar" default:"\"#\"" doc:"the character of the top and the bottom"`
	Start   *string `arg:"blockstart" doc:"a line before the box"`
	End     *string `arg:"blockend" doc:"a line after it"`
	Title   string  `arg:"title" default:"MANAGED BY HAKUBE" doc:"centred at the top"`
	Text    string  `arg:"text" default:"The next state run undoes any change made here." doc:"wrapped beneath the title"`
	Newline bool    `arg:"newline" doc:"end with a newline"`
}

func banner(_ *Renderer, a *bannerArgs) (value.Value, error) {
	left, right := strings.TrimRight(a.Comment, " "), strings.TrimSpace(a.Comment)
	inner := a.Width - len(left) - len(right)
	if inner < 3 || a.Width > 1000 || len(a.Title)+len(a.Text) > 64<<10 {
		return nil, errors.New("width must leave room for text and be at most 1000, and the text at most 64 KiB")
	}
	const template = `
{%- set border = comment ~ border[:1] * inner ~ right %}
{%- set gap = comment ~ ' ' * (width - 2 * comment|length) ~ comment %}
{%- set lines = [start, border, gap] %}
{%- for line in (title|replace('\n', ' ')|wordwrap(inner - 2)).splitlines() %}
{%- do lines.append([left, line.center(inner - 2), right]|join(' ')) %}
{%- endfor %}
{%- do lines.append(gap) %}
{%- for line in (text|replace('\n', ' ')|wordwrap(inner - 2)).splitlines() %}
{%- do lines.append([left, line.ljust(inner - 2), right]|join(' ')) %}
{%- endfor %}
{{- (lines + [border, end, '' if newline else none])|reject('none')|join('\n') }}`
	start, _ := value.From(a.Start)
	end, _ := value.From(a.End)
	out, err := new(jinja.Env).Render("banner", []byte(template), value.DictOf(
		"comment", a.Comment, "border", a.Border, "left", left, "right", right, "width", int64(a.Width), "inner", int64(inner),
		"start", start, "end", end, "title", a.Title, "text", a.Text, "newline", a.Newline))
	if err != nil {
		return nil, err
	}
	return out.Text, nil
}
