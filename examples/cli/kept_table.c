#include "kept_table.h"

#include "alloc.h"

/* The distances from one place to lower ones: a hash table, until an array would be smaller. */
typedef struct Shelf {
    double *distances; /* -1 in an empty slot */
    uint32_t *places;  /* null for an array */
    uint32_t count, capacity;
} Shelf;

typedef struct Layer {
    double epsilon;
    Shelf *shelves; /* one for each higher place */
} Layer;

static Layer *find_layer(const KeptTable *table, double epsilon) {
    for (size_t i = table->layer_count; i-- > 0;)
        if (table->layers[i].epsilon == epsilon)
            return &table->layers[i];
    return NULL;
}

/* The slot that holds the place, or the empty one where it belongs. */
static size_t find_slot(const Shelf *shelf, size_t place) {
    if (!shelf->places)
        return place;
    size_t slot = (size_t)((uint64_t)(uint32_t)(place * 0x9e3779b1u) * shelf->capacity >> 32);
    while (shelf->distances[slot] >= 0 && shelf->places[slot] != place)
        slot = slot + 1 == shelf->capacity ? 0 : slot + 1;
    return slot;
}

static void put_on_shelf(Shelf *shelf, size_t place, double distance) {
    size_t slot = find_slot(shelf, place);
    shelf->count += shelf->distances[slot] < 0;
    shelf->distances[slot] = distance;
    if (shelf->places)
        shelf->places[slot] = (uint32_t)place;
}

static void enlarge(Shelf *shelf, size_t width) {
    size_t slots = (size_t)shelf->capacity * 3 / 2 + 16;
    Shelf larger = {.capacity = (uint32_t)(2 * slots < width ? slots : width)};
    larger.distances = allocate(larger.capacity, sizeof(double));
    larger.places = larger.capacity < width ? allocate(larger.capacity, sizeof(uint32_t)) : NULL;
    for (size_t i = 0; i < larger.capacity; i++)
        larger.distances[i] = -1;
    for (size_t i = 0; i < shelf->capacity; i++)
        if (shelf->distances[i] >= 0)
            put_on_shelf(&larger, shelf->places[i], shelf->distances[i]);
    free(shelf->distances);
    free(shelf->places);
    *shelf = larger;
}

double look_up_distance(const KeptTable *table, double epsilon, size_t place, size_t other) {
    const Layer *layer = find_layer(table, epsilon);
    const Shelf *shelf = layer ? &layer->shelves[place > other ? place : other] : NULL;
    if (!shelf || shelf->capacity == 0)
        return -1;
    return shelf->distances[find_slot(shelf, place > other ? other : place)];
}

void store_distance(KeptTable *table, double epsilon, size_t place, size_t other, double distance) {
    size_t higher = place > other ? place : other;
    Layer *layer = find_layer(table, epsilon);
    if (!layer) {
        table->layers =
            grow(table->layers, &table->layer_capacity, table->layer_count + 1, sizeof(Layer));
        layer = &table->layers[table->layer_count++];
        *layer = (Layer){epsilon, allocate(table->count, sizeof(Shelf))};
    }
    Shelf *shelf = &layer->shelves[higher];
    if (shelf->capacity == 0 || (shelf->places && shelf->count >= shelf->capacity / 5 * 4))
        enlarge(shelf, higher < table->lower_count ? higher + 1 : table->lower_count);
    put_on_shelf(shelf, place + other - higher, distance);
}

void free_kept_table(KeptTable *table) {
    for (Layer *layer = table->layers; table->layer_count-- > 0; layer++) {
        for (size_t i = 0; i < table->count; i++) {
            free(layer->shelves[i].distances);
            free(layer->shelves[i].places);
        }
        free(layer->shelves);
    }
    free(table->layers);
}
