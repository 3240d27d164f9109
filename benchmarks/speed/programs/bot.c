/* A bot that answers at once over JSON lines, with one of the legal actions but the last.
   It logs its start, so that starts can be counted. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char line[1 << 16];

static void answer(void) {
    char *actions[1024], *at = strstr(line, "\"legal\":[") + strlen("\"legal\":[");
    int count = 0;
    while (*at == '{' && count < 1023) {
        actions[count++] = at;
        at = strstr(at, "}}") + 2;
        *at++ = '\0';
    }
    int id = atoi(strstr(line, "\"id\":") + strlen("\"id\":"));
    printf("{\"id\":%d,\"action\":%s}\n", id, actions[count > 1 ? rand() % (count - 1) : 0]);
}

int main(void) {
    fputs("started\n", stderr);
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("{\"hello\":{}}");
    while (fgets(line, sizeof line, stdin))
        if (strstr(line, "{\"turn\":") == line) answer();
}
