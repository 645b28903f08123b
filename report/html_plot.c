/* Plots as inline SVG. Their size has a bound, whatever they show. */
#include "report/html.h"

#include <math.h>

enum { LEFT = 54, RIGHT = 14, TOP = 10, BOTTOM = 38, NARROW = 340, WIDE = 1080, TALL = 230 };

typedef struct {
    FILE *stream;
    const nn_plot *plot;
    double width, height;   /* inside the axes */
    double low, high, tick; /* of the y axis; exponents, if it is logarithmic */
    size_t group, columns;  /* positions in a column, and how many of those */
} canvas;

/* The least of 1, 2 and 5 times a power of ten that is `least` or more. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least))), digit = least / power;
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static double scaled(const nn_plot *plot, double value)
{
    return plot->is_logarithmic ? log10(value) : value;
}

static void fit_y_axis(canvas *c)
{
    const nn_plot *p = c->plot;
    double low = p->is_logarithmic ? INFINITY : 0, high = -low;
    for (size_t i = 0; i < (p->line ? 2 : 1) * p->count; i++) {
        double value = scaled(p, i < p->count ? p->bars[i] : p->line[i - p->count]);
        low = isfinite(value) ? fmin(low, value) : low;
        high = isfinite(value) ? fmax(high, value) : high;
    }
    if (low > high)
        low = high = 0;
    if (p->is_logarithmic)
        low -= 0.25; /* so that the lowest bar has a height */
    high = high > low ? high : low + 1;
    c->tick = round_step(fmax((high - low) / 5, p->is_logarithmic ? 1 : 1e-300));
    /* A value that is barely below 0 does not earn a tick of its own. */
    c->low = p->is_logarithmic ? floor(low) : floor(low / c->tick + 0.04) * c->tick;
    c->high = c->low + ceil((high - c->low) / c->tick) * c->tick;
}

static double y_at(const canvas *c, double scaled_value)
{
    return TOP + c->height * (1 - fmin(1, fmax(0, (scaled_value - c->low) / (c->high - c->low))));
}

/* Of a column's left edge. */
static double x_at(const canvas *c, double column)
{
    return LEFT + c->width * column / (double)c->columns;
}

static size_t worst_in(const canvas *c, const double *values, size_t column)
{
    const nn_plot *p = c->plot;
    size_t worst = column * c->group;
    for (size_t i = worst + 1; i < p->count && i < (column + 1) * c->group; i++) {
        bool is_worse = isnan(values[worst]) ||
                        (p->low_is_bad ? values[i] < values[worst] : values[i] > values[worst]);
        if (values == p->bars && p->tints && p->tints[i] != p->tints[worst])
            is_worse = p->tints[i] > p->tints[worst];
        worst = is_worse ? i : worst;
    }
    return worst;
}

static void open_svg(FILE *stream, const char *title, const char *x_title, const char *y_title,
                     double width, double height)
{
    nn_html(stream,
            "</figcaption><svg viewBox=\"0 0 %g %g\" role=\"img\" aria-label=\"%s\">\n"
            "<text x=\"%g\" y=\"%g\" text-anchor=\"middle\">%s</text>"
            "<text transform=\"translate(11 %g)rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
            LEFT + width + RIGHT, TOP + height + BOTTOM, title, LEFT + width / 2,
            TOP + height + BOTTOM - 5, x_title, TOP + height / 2, y_title);
}

static void draw_label(FILE *stream, double x, double y, const char *anchor, double value)
{
    nn_html(stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    bool is_whole = value == floor(value) && fabs(value) < 1e6;
    nn_html(stream, is_whole ? "%.0f</text>" : "%.3g</text>", value + 0.0);
}

static void draw_axes(const canvas *c)
{
    const nn_plot *p = c->plot;
    for (int k = 0; k < 12 && c->low + (k - 0.5) * c->tick < c->high; k++) {
        double value = c->low + k * c->tick, y = y_at(c, value);
        nn_html(c->stream, "<path class=\"grid\" d=\"M%d %.1fh%g\"/>", LEFT, y, c->width);
        if (p->is_logarithmic && (c->low < -2 || c->high > 4))
            nn_html(c->stream, "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">1e%.0f</text>",
                    LEFT - 5, y + 4, value);
        else
            draw_label(c->stream, LEFT - 5, y + 4, "end",
                       p->is_logarithmic           ? pow(10, value)
                       : fabs(value) < c->tick / 2 ? 0
                                                   : value);
    }
    double step = p->x_step != 0 ? p->x_step : 1;
    size_t every = (size_t)round_step(fmax(1, (double)p->count / (p->is_wide ? 24 : 6)));
    /* Where the axis passes 0, that is one of the labels. */
    size_t first = p->x_first < 0 ? (size_t)fmod(round(-p->x_first / step), (double)every) : 0;
    for (size_t i = first; i < p->count; i += every)
        draw_label(c->stream, x_at(c, ((double)i + 0.5) / (double)c->group), TOP + c->height + 15,
                   "middle",
                   p->numbers ? p->numbers[i] : (round(p->x_first / step) + (double)i) * step);
}

static void draw_box(const canvas *c, const char *kind, nn_tint tint, size_t column, double share,
                     double top, double bottom)
{
    double width = (x_at(c, 1) - LEFT) * share;
    nn_html(c->stream, "<path class=\"%s %s\" d=\"M%.1f %.1fh%.1fV%.1fh-%.1fz\"/>", kind,
            nn_tint_class(tint), x_at(c, (double)column + 0.5) - width / 2, top, width, bottom,
            width);
}

static void draw_bars(const canvas *c)
{
    const nn_plot *p = c->plot;
    double base = y_at(c, p->is_logarithmic ? c->low : 0), pitch = x_at(c, 1) - LEFT;
    double share = pitch < 3 ? 1 : fmin(0.8, 44 / pitch);
    for (size_t column = 0; column < c->columns; column++) {
        size_t i = worst_in(c, p->bars, column);
        nn_tint tint = p->tints ? p->tints[i] : NN_TINT_PLAIN;
        if (tint >= NN_TINT_WARNING)
            draw_box(c, "band", tint, column, tint == NN_TINT_BAD ? fmax(1, 8 / pitch) : 1, TOP,
                     TOP + c->height);
        if (!isnan(p->bars[i]) && p->bars[i] != 0)
            draw_box(c, "bar", tint, column, share, y_at(c, scaled(p, p->bars[i])), base);
    }
}

static void draw_line(const canvas *c, bool as_dots)
{
    bool is_down = false;
    nn_html(c->stream, "\n<path class=\"%s\" d=\"", as_dots ? "dots" : "line");
    for (size_t column = 0; column < c->columns; column++) {
        double value = c->plot->line[worst_in(c, c->plot->line, column)];
        if (isnan(value))
            continue;
        nn_html(c->stream, "%s%.1f %.1f%s", is_down ? "L" : "M", x_at(c, (double)column + 0.5),
                y_at(c, scaled(c->plot, value)), as_dots ? "h0" : "");
        is_down = !as_dots;
    }
    fputs("\"/>\n", c->stream);
}

static void draw_tips(const canvas *c)
{
    for (size_t column = 0; column < c->columns; column++)
        nn_html(c->stream,
                "<rect class=\"spot\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%g\">"
                "<title>%s</title></rect>\n",
                x_at(c, (double)column), TOP, x_at(c, 1) - LEFT, c->height,
                c->plot->tips[worst_in(c, c->plot->bars, column)]);
}

void nn_html_plot(FILE *stream, const nn_plot *plot)
{
    if (plot->count == 0)
        return;
    canvas c = {stream, plot, (plot->is_wide ? WIDE : NARROW) - LEFT - RIGHT,
                (plot->is_wide ? 200 : TALL) - TOP - BOTTOM};
    size_t most = (size_t)c.width / 2;
    c.group = (plot->count + most - 1) / most;
    c.columns = (plot->count + c.group - 1) / c.group;
    fit_y_axis(&c);

    nn_html(stream, "<figure><figcaption>%s", plot->title);
    if (plot->line)
        nn_html(stream, "<span><i></i>%s</span><span><i class=\"line\"></i>%s</span>",
                plot->bars_name, plot->line_name);
    if (c.group > 1)
        nn_html(stream, "<span class=\"dim\">worst of each %zu</span>", c.group);
    open_svg(stream, plot->title, plot->x_title, plot->y_title, c.width, c.height);
    draw_axes(&c);
    draw_bars(&c);
    if (plot->line)
        draw_line(&c, false);
    if (plot->line && c.columns <= 100)
        draw_line(&c, true);
    if (plot->tips)
        draw_tips(&c);
    fputs("</svg></figure>\n", stream);
}

static const char *const heat[] = {"#fbe3a1", "#f9c56b", "#f59e4b", "#ea7237",
                                   "#d4452b", "#ab2428", "#75122b"};
enum { LEVELS = NN_LENGTH(heat) };

/* -1 for no error, or one so small that it would only tint the whole map. */
static int level_of(double error, double peak)
{
    return error <= peak / 10000 ? -1 : error >= peak ? LEVELS - 1 : (int)(error / peak * LEVELS);
}

static void draw_level(FILE *stream, const nn_heat_map *map, double peak, int level)
{
    nn_html(stream, "<path fill=\"%s\" d=\"", heat[level]);
    for (size_t y = 0; y < map->rows; y++)
        for (size_t x = 0, run; x < map->columns; x += run + 1) {
            for (run = 0;
                 x + run < map->columns && level_of(map->cells[y][x + run], peak) == level;)
                run++;
            if (run > 0)
                nn_html(stream, "M%zu %zuh%zuv1H%zu", x, y, run, x);
        }
    fputs("\"/>\n", stream);
}

static void draw_heat_key(FILE *stream, const nn_heat_map *map, double peak, double x,
                          double height)
{
    for (int level = 0; level < LEVELS; level++)
        nn_html(stream, "<rect x=\"%g\" y=\"%.1f\" width=\"10\" height=\"%.1f\" fill=\"%s\"/>", x,
                TOP + height * (LEVELS - 1 - level) / LEVELS, height / LEVELS + 0.3, heat[level]);
    draw_label(stream, x + 14, TOP + 9, "start", peak);
    nn_html(stream, "<text x=\"%g\" y=\"%d\">%s</text><text x=\"%g\" y=\"%g\">&gt;0</text>\n",
            x + 14, TOP + 23, map->unit, x + 14, TOP + height);
}

void nn_html_heat_map(FILE *stream, const nn_heat_map *map)
{
    double peak = 0, height = TALL - TOP - BOTTOM, side = height + 20;
    for (size_t y = 0; y < map->rows; y++)
        for (size_t x = 0; x < map->columns; x++)
            peak = isfinite(map->cells[y][x]) ? fmax(peak, map->cells[y][x]) : peak;
    nn_html(stream, "<figure><figcaption>%s", map->title);
    open_svg(stream, map->title, "", map->y_title, NARROW - LEFT - RIGHT, height);
    nn_html(stream,
            "<rect class=\"ground\" x=\"%d\" y=\"%d\" width=\"%g\" height=\"%g\"/>"
            "<text x=\"%g\" y=\"%d\" text-anchor=\"middle\">%s</text>"
            "<g transform=\"translate(%d %d)scale(%g %g)\" shape-rendering=\"crispEdges\">\n",
            LEFT, TOP, side, height, LEFT + side / 2, TALL - 5, map->x_title, LEFT, TOP,
            side / (double)map->columns, height / (double)map->rows);
    for (int level = 0; level < LEVELS; level++)
        draw_level(stream, map, peak, level);
    fputs("</g>", stream);
    draw_label(stream, LEFT - 5, TOP + 9, "end", 0);
    draw_label(stream, LEFT, TOP + height + 15, "start", 0);
    if (map->full_rows > 1)
        draw_label(stream, LEFT - 5, TOP + height, "end", (double)map->full_rows - 1);
    if (map->full_columns > 1)
        draw_label(stream, LEFT + side, TOP + height + 15, "end", (double)map->full_columns - 1);
    draw_heat_key(stream, map, peak > 0 ? peak : INFINITY, LEFT + side + 10, height);
    fputs("</svg></figure>\n", stream);
}
