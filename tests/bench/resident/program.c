/* A program with 4 KiB of data, which it changes. */

int data[1024] = {1};

int main(int argc, char** argv) {
  data[argc] += argv[0][0];
  return ++data[0];
}
