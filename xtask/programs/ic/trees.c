#include "checks.h"

typedef struct Tree { struct Tree *left, *right; } Tree;

static Tree *grow(int depth) {
    Tree *tree = NEW(Tree);
    *tree = depth > 0 ? (Tree){grow(depth - 1), grow(depth - 1)} : (Tree){0};
    return tree;
}

static int count(Tree *this) {
    if (!this->left) return 1;
    return 1 + count(this->left) + count(USE(this->right));
}

static void fell(Tree *tree) {
    if (tree->left) fell(tree->left), fell(tree->right);
    free(tree);
}

int main(int arguments, char **args) {
    Tree *lasting = grow(16);
    int sum = 0;
    for (int rounds = atoi(args[1]); rounds > 0; rounds--) {
        Tree *tree = grow(4 + rounds % 10);
        sum += count(USE(tree));
        fell(tree);
    }
    printf("%d", sum + count(USE(lasting)));
}
