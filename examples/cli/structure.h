/* A structural formula in SVG. */
#ifndef STRUCTURE_H
#define STRUCTURE_H

#include "geometry.h"
#include "skeleton.h"

#include <stdio.h>

#define BOND_LENGTH 32.0 /* in the picture's units */

/* Draws the bonds and the labels, with atoms at these points of the picture. */
void put_structure(FILE *file, const Skeleton *skeleton, const Point *points);

/* A <line>, with further attributes. */
void put_line(FILE *file, Point from, Point to, const char *attributes);

#endif
