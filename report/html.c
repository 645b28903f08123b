#include "report/html.h"

#include "include/nnref.h"

#include <stdarg.h>
#include <string.h>

static const char *const style[] = {
    ":root{color-scheme:light dark;--ink:#1c2430;--dim:#5b6675;--rule:#dde2e8;--paper:#fff;"
    "--panel:#f5f7f9;--plain:#5b8fc7;--line:#37424f;--good:#1a7f4b;--warning:#a86a00;"
    "--bad:#c9302c}",
    "@media screen and (prefers-color-scheme:dark){:root{--ink:#e3e8ee;--dim:#9aa6b5;"
    "--rule:#343d49;--paper:#14181e;--panel:#1d232b;--line:#d5dce5;--good:#4cc38a;"
    "--warning:#e5ad45;--bad:#ff6b64}}",
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:1080px;margin:20px auto;padding:0 20px;overflow-wrap:anywhere}",
    "h1{font-size:24px;margin:0;color:var(--tint)}h2{font-size:18px;margin:24px 0 6px}"
    "h3{font-size:16px;margin:0}p,ul{margin:6px 0}a{color:inherit}"
    "code,.name{font:13px ui-monospace,monospace}.dim,footer,dt{color:var(--dim)}"
    "footer{margin:28px 0;font-size:13px}summary{cursor:pointer;margin:6px 0}",
    ".plain{--tint:var(--plain)}.good{--tint:var(--good)}.warning{--tint:var(--warning)}"
    ".bad{--tint:var(--bad)}b.good,b.warning,b.bad{color:var(--tint)}",
    "header{border-left:6px solid var(--tint);background:var(--panel);padding:12px 18px}"
    "header p{font-size:17px}section{border:1px solid var(--rule);border-radius:6px;"
    "padding:12px 16px;margin:12px 0;break-inside:avoid}",
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:2px 18px;margin:12px 0}dd{margin:0}",
    "table{border-collapse:collapse;font-size:14px;margin:8px 0;display:block;overflow-x:auto}"
    "th,td{text-align:left;padding:3px 10px;border-bottom:1px solid var(--rule);"
    "white-space:nowrap;vertical-align:baseline}th{color:var(--dim);font-weight:600}"
    "td.name,td.wrap{white-space:normal;min-width:220px}"
    ".n{text-align:right;font-variant-numeric:tabular-nums}tr:hover{background:var(--panel)}",
    ".row{display:grid;grid-template-columns:repeat(auto-fill,minmax(290px,1fr));gap:0 14px}"
    "figure{margin:8px 0 0}figcaption{font-weight:600;font-size:14px}"
    "figcaption span{font-weight:400;margin-left:16px}"
    "figcaption i{display:inline-block;width:14px;height:10px;margin-right:5px;"
    "background:var(--plain)}figcaption i.line{height:2px;background:var(--line);"
    "vertical-align:middle}",
    "svg{display:block;width:100%;font-size:12px}svg text{fill:var(--dim)}"
    "svg .grid{stroke:var(--rule);fill:none}svg .bar{fill:var(--tint)}"
    "svg .band{fill:var(--tint);opacity:.13}svg .spot{fill:transparent}"
    "svg .spot:hover{fill:var(--ink);opacity:.1}svg .ground{fill:var(--panel);stroke:var(--rule)}"
    "svg .line{stroke:var(--line);fill:none;stroke-width:1.5;stroke-linejoin:round}"
    "svg .dots{stroke:var(--line);stroke-width:5;stroke-linecap:round}",
};

void nn_html(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        if (*format != '%') {
            fputc(*format++, stream);
            continue;
        }
        char conversion[16];
        size_t last = 1 + strcspn(format + 1, "sduefg%");
        snprintf(conversion, sizeof conversion, "%.*s", (int)last + 1, format);
        switch (format[last]) {
        case 's': nn_print_html(stream, va_arg(arguments, const char *)); break;
        case 'd': fprintf(stream, conversion, va_arg(arguments, int)); break;
        case 'u': fprintf(stream, conversion, va_arg(arguments, size_t)); break;
        case '%': fputc('%', stream); break;
        default: fprintf(stream, conversion, va_arg(arguments, double));
        }
        format += last + 1;
    }
    va_end(arguments);
}

void nn_html_begin(FILE *stream, const char *command, const char *subject)
{
    nn_html(stream,
            "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n" NN_HTML_MARK "\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>nnref %s: %s</title>\n<style>\n",
            command, subject);
    for (size_t i = 0; i < NN_LENGTH(style); i++)
        fprintf(stream, "%s\n", style[i]);
    fputs("</style></head><body>\n", stream);
}

void nn_html_end(FILE *stream)
{
    fputs("<footer>Made by nnref " NNREF_VERSION ".</footer>\n</body></html>\n", stream);
}

const char *nn_tint_class(nn_tint tint)
{
    static const char *const names[] = {"plain", "good", "warning", "bad"};
    return names[tint];
}

void nn_html_banner(FILE *stream, nn_tint tint, const char *headline, const char *sentence)
{
    nn_html(stream, "<header class=\"%s\"><h1>%s</h1><p>%s</p></header>\n", nn_tint_class(tint),
            headline, sentence);
}

void nn_html_table(FILE *stream, const char *headings)
{
    fputs("<table><tr>", stream);
    while (*headings) {
        size_t length = strcspn(headings, "#|");
        fprintf(stream, "<th%s>%.*s</th>", headings[length] == '#' ? " class=\"n\"" : "",
                (int)length, headings);
        headings += length + strspn(headings + length, "#|");
    }
    fputs("</tr>\n", stream);
}
