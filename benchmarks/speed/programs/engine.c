/* A UCI chess engine that answers at once, by reciting 126 random legal moves. */
#include <stdio.h>
#include <string.h>

static const char game[] =
    "f2f3 f7f5 a2a4 d7d6 g2g3 e7e6 e2e3 g7g6 h2h3 c7c5 f1g2 f8g7 g2f1 d8h4 f1a6 d6d5 b1a3 d5d4 "
    "g1e2 c8d7 e2g1 e6e5 d2d3 d7b5 b2b3 b5c4 f3f4 b7b5 e1e2 h4f4 d1f1 c4b3 f1f3 f4h6 e3e4 e8e7 "
    "f3h5 h6h5 g1f3 e7f7 a3b1 b8a6 a4a5 g8h6 g3g4 h5g4 a1a2 h8c8 c2c4 f7f6 b1d2 f6e6 a2a4 c8c7 "
    "h1g1 b3d1 e2f2 b5b4 h3h4 g4g1 f3g1 a8g8 a4a3 e6f7 g1f3 h6g4 f2f1 f5e4 f3g1 f7e8 a3b3 g7h6 "
    "c1b2 e4d3 g1e2 c7e7 f1g1 h6f8 d2e4 e7e6 e4g3 e8e7 e2c1 d1e2 b3c3 e7d6 b2a3 f8h6 c3d3 h6g7 "
    "c1a2 d6c6 h4h5 e6e8 a3b2 b4b3 a2b4 c5b4 g3f1 g7h8 h5g6 e2f1 g1h1 e5e4 d3d1 h7g6 d1f1 e8b8 "
    "f1g1 g8g7 g1f1 g4h2 h1g2 g7c7 g2f2 h2g4 f2e1 b8c8 f1f3 e4e3 b2a3 c7h7 f3f5 c6c7 f5f1 a6b8 ";

static char line[1 << 16];

int main(void) {
    const char *next = game;
    while (fgets(line, sizeof line, stdin) && strcmp(line, "quit\n")) {
        if (!strcmp(line, "uci\n")) {
            puts("id name reciter\nuciok");
        } else if (!strcmp(line, "isready\n")) {
            puts("readyok");
        } else if (strstr(line, "position") == line) {
            const char *played = strstr(line, "moves ");
            next = game + (played ? strlen(played + strlen("moves ")) : 0);
        } else if (strstr(line, "go") == line) {
            printf("info depth 1 score cp 0 pv %.4s\nbestmove %.4s\n", next, next);
        }
        fflush(stdout);
    }
}
