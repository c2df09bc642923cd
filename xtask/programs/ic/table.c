#include "checks.h"

typedef struct Entry { int key, count; struct Entry *next; } Entry;
typedef struct { References *buckets; int size; } Table;

static void link(Table *this, Entry *entry) {
    int at = USE(entry)->key % DIVISOR(USE(this->buckets)->length);
    entry->next = AT(this->buckets, at);
    AT(this->buckets, at) = entry;
}

static void grow(Table *this) {
    References *old = this->buckets;
    this->buckets = NEW_ARRAY(References, 2 * USE(old)->length + 1);
    for (int i = 0; i < old->length; i++) {
        for (Entry *entry = AT(old, i), *next; entry; entry = next) {
            next = entry->next;
            link(this, entry);
        }
    }
    free(old);
}

static Entry *find(Table *this, int key) {
    Entry *entry = AT(this->buckets, key % DIVISOR(USE(this->buckets)->length));
    for (; entry; entry = entry->next) {
        if (entry->key == key) return entry;
    }
    if (this->size == this->buckets->length) grow(this);
    entry = NEW(Entry);
    *entry = (Entry){key};
    link(this, entry);
    this->size++;
    return entry;
}

int main(int count, char **args) {
    Table *table = NEW(Table);
    *table = (Table){NEW_ARRAY(References, 7)};
    int seed = 1, sum = 0;
    for (int rounds = atoi(args[1]); rounds > 0; rounds--) {
        seed = seed * 1103515245 + 12345;
        int key = seed / 4096 % 300000;
        if (key < 0) key = -key;
        Entry *entry = USE(find(table, 7 * key));
        sum += ++entry->count;
    }
    printf("%d", sum);
}
