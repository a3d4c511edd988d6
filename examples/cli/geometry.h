/* Points of the plane, which multiply as complex numbers do: a unit point is also a rotation. */
#ifndef GEOMETRY_H
#define GEOMETRY_H

#include <math.h>
#include <stdint.h>

#define PI 3.14159265358979323846

typedef struct Point {
    double x, y;
} Point;

typedef struct Box {
    Point low, high;
} Box;

static inline double square(double value) {
    return value * value;
}

static inline Point plus(Point a, Point b) {
    return (Point){a.x + b.x, a.y + b.y};
}

static inline Point minus(Point a, Point b) {
    return (Point){a.x - b.x, a.y - b.y};
}

static inline Point scaled(Point a, double factor) {
    return (Point){a.x * factor, a.y * factor};
}

static inline Point turned(Point a, Point rotation) {
    return (Point){a.x * rotation.x - a.y * rotation.y, a.x * rotation.y + a.y * rotation.x};
}

/* Reflected in the x axis if `side` is -1. That also inverts a rotation. */
static inline Point mirrored(Point a, int side) {
    return (Point){a.x, side * a.y};
}

static inline Point heading(double angle) {
    return (Point){cos(angle), sin(angle)};
}

static inline double dot(Point a, Point b) {
    return a.x * b.x + a.y * b.y;
}

static inline double cross(Point a, Point b) {
    return a.x * b.y - a.y * b.x;
}

static inline double squared_distance(Point a, Point b) {
    return dot(minus(a, b), minus(a, b));
}

static inline double distance_between(Point a, Point b) {
    return sqrt(squared_distance(a, b));
}

static inline Point towards(Point from, Point to) {
    double length = distance_between(from, to);
    return length > 1e-9 ? scaled(minus(to, from), 1 / length) : (Point){1, 0};
}

static inline int segments_cross(Point a, Point b, Point c, Point d) {
    return cross(minus(b, a), minus(c, a)) * cross(minus(b, a), minus(d, a)) < -1e-9 &&
           cross(minus(d, c), minus(a, c)) * cross(minus(d, c), minus(b, c)) < -1e-9;
}

static inline Box empty_box(void) {
    return (Box){{HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
}

static inline Box box_with(Box box, Point point) {
    return (Box){{fmin(box.low.x, point.x), fmin(box.low.y, point.y)},
                 {fmax(box.high.x, point.x), fmax(box.high.y, point.y)}};
}

#endif
