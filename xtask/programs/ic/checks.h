/* IC's checks, for the C twins of the programs here. Objects are freed by hand, as C programs do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { int length, at[]; } Ints;
typedef struct { int length; char at[]; } Bytes;
typedef struct { int length; void *at[]; } References;

__attribute__((noreturn, cold)) static void fail(const char *message, int line) {
    fprintf(stderr, "Runtime Error: %s!\nat line %d\n", message, line);
    exit(1);
}

#define CHECK(condition, message) ((condition) ? (void)0 : fail(message, __LINE__))
#define USE(object) ({ __auto_type used = (object); CHECK(used, "Null pointer dereference"); used; })
#define AT(array, index) (*({ \
    __auto_type whole = USE(array); \
    int nth = (index); \
    CHECK((unsigned)nth < (unsigned)whole->length, "Array index out of bounds"); \
    &whole->at[nth]; \
}))
#define DIVISOR(number) ({ int divisor = (number); CHECK(divisor, "Division by zero"); divisor; })
#define NEW(Type) ({ Type *made = malloc(sizeof(Type)); CHECK(made, "Out of memory"); made; })
#define NEW_ARRAY(Type, count) ({ \
    int wanted = (count); \
    CHECK(wanted >= 0, "Array allocation with negative array size"); \
    Type *made = calloc(1, sizeof(Type) + wanted * sizeof made->at[0]); \
    CHECK(made, "Out of memory"); \
    made->length = wanted; \
    made; \
})
