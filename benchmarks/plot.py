"""A small SVG line plot of gain against dollars."""

import math

WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM = 640, 340, 48, 110, 44, 52
COLOURS = ("#1f6feb", "#bc4c00")
X_STEP, Y_STEP = 0.05, 5


def line_plot(lines, title, x_title):
    columns = math.ceil(max(x for points in lines.values() for x, _ in points) / X_STEP)
    rows = math.ceil(max(y for points in lines.values() for _, y in points) / Y_STEP)

    def at(x, y):
        across, up = x / X_STEP / columns, y / Y_STEP / rows
        return round(LEFT + across * (WIDTH - LEFT - RIGHT)), round(
            HEIGHT - BOTTOM - up * (HEIGHT - TOP - BOTTOM)
        )

    def text(x, y, words, anchor="middle", colour="#57606a"):
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'

    parts = ['<rect width="100%" height="100%" rx="6" fill="#fff"/>', text(16, 24, title, "start", "#1f2328")]
    for row in range(rows + 1):
        _, y = at(0, row * Y_STEP)
        parts += [
            f'<path d="M{LEFT} {y}H{WIDTH - RIGHT}" stroke="#e4e8ec"/>',
            text(LEFT - 8, y + 4, row * Y_STEP, "end"),
        ]
    parts += [
        text(at(n * X_STEP, 0)[0], HEIGHT - BOTTOM + 20, f"${n * X_STEP:.2f}") for n in range(columns + 1)
    ]
    parts.append(text((LEFT + WIDTH - RIGHT) // 2, HEIGHT - 10, x_title))
    for (name, points), colour in zip(lines.items(), COLOURS, strict=True):
        placed = [at(*point) for point in points]
        path = "L".join(f"{x} {y}" for x, y in placed)
        parts.append(f'<path d="M{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x}" cy="{y}" r="4" fill="{colour}"/>' for x, y in placed[1:]]
        parts.append(text(placed[-1][0] + 10, placed[-1][1] + 4, name, "start", colour))
    size = f'viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *parts, "</svg>\n"])
