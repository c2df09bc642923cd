#include "checks.h"

typedef struct { int size; Bytes *columns, *rising, *falling; } Queens;

static void mark(Queens *this, int row, int column, char isTaken) {
    AT(this->columns, column) = isTaken;
    AT(this->rising, row + column) = isTaken;
    AT(this->falling, row - column + this->size) = isTaken;
}

static int place(Queens *this, int row) {
    if (row == this->size) return 1;
    int found = 0;
    for (int column = 0; column < this->size; column++) {
        if (!AT(this->columns, column) && !AT(this->rising, row + column)
            && !AT(this->falling, row - column + this->size)) {
            mark(this, row, column, 1);
            found += place(this, row + 1);
            mark(this, row, column, 0);
        }
    }
    return found;
}

int main(int count, char **args) {
    Queens *board = NEW(Queens);
    board->size = atoi(args[1]);
    board->columns = NEW_ARRAY(Bytes, board->size);
    board->rising = NEW_ARRAY(Bytes, 2 * board->size);
    board->falling = NEW_ARRAY(Bytes, 2 * board->size);
    printf("%d", place(board, 0));
}
