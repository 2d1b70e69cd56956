/* copy_to_device DEVICE: puts up to 2 MiB of standard input at the start of a DAX device, which dd
 * cannot write to. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { BYTES = 2 << 20 };

int main(int argc, char **argv)
{
    int device = argc == 2 ? open(argv[1], O_RDWR) : -1;
    char *memory = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, device, 0);
    if (memory == MAP_FAILED) {
        perror("copy_to_device");
        return 1;
    }
    /* QEMU's file sharing cannot read straight into its CXL device. */
    static char buffer[BYTES];
    size_t bytes = fread(buffer, 1, BYTES, stdin);
    memcpy(memory, buffer, bytes);
    return bytes == 0;
}
