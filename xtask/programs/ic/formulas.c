#include "checks.h"

typedef struct Formula Formula;
typedef struct { int (*at)(Formula *, int); } Class;
struct Formula { const Class *class; int value; Formula *left, *right; };

static int at(Formula *formula, int x) { return USE(formula)->class->at(formula, x); }
static int variable(Formula *this, int x) { return x; }
static int number(Formula *this, int x) { return this->value; }
static int sum(Formula *this, int x) { return at(this->left, x) + at(this->right, x); }
static int product(Formula *this, int x) { return at(this->left, x) * at(this->right, x) % 10007; }
static const Class VARIABLE = {variable}, NUMBER = {number}, SUM = {sum}, PRODUCT = {product};

static Formula *grow(int depth, int seed) {
    Formula *node = NEW(Formula);
    if (depth == 0) {
        *node = (Formula){seed % 3 == 0 ? &VARIABLE : &NUMBER, seed % 100};
        return node;
    }
    node->class = seed % 2 == 0 ? &SUM : &PRODUCT;
    node->left = grow(depth - 1, (seed * 31 + 7) % 1001);
    node->right = grow(depth - 1, (seed * 17 + 3) % 1001);
    return node;
}

int main(int count, char **args) {
    Formula *formula = grow(6, 1);
    int total = 0;
    for (int x = atoi(args[1]); x > 0; x--) total += at(formula, x);
    printf("%d", total);
}
