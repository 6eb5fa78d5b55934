#include "wire/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"

enum { OUTPUT_KEPT = 4096 };

Channel *channel_open(int socket, int output_pipe) {
    Channel *channel = calloc(1, sizeof *channel);
    if (!channel)
        out_of_memory();
    channel->socket = socket;
    channel->output_pipe = output_pipe;
    channel->received_file = -1;
    channel->deadline = INFINITY;
    if (output_pipe >= 0)
        fcntl(output_pipe, F_SETFL, O_NONBLOCK);
    return channel;
}

static void close_output(Channel *channel) {
    if (channel->output_pipe >= 0)
        close(channel->output_pipe);
    channel->output_pipe = -1;
}

int channel_take_file(Channel *channel) {
    int file = channel->received_file;
    channel->received_file = -1;
    return file;
}

static void drop_file(Channel *channel) {
    if (channel->received_file >= 0)
        close(channel_take_file(channel));
}

void channel_close(Channel *channel) {
    drop_file(channel);
    close(channel->socket);
    close_output(channel);
    text_free(&channel->output);
    free(channel);
}

void channel_drain_output(Channel *channel) {
    char bytes[CHANNEL_BUFFER];
    ssize_t size = read(channel->output_pipe, bytes, sizeof bytes);
    if (size == 0)
        close_output(channel);
    if (size <= 0)
        return;
    Text *output = &channel->output;
    text_add_bytes(output, bytes, (size_t)size);
    if (output->length > OUTPUT_KEPT) {
        memmove(output->data, output->data + output->length - OUTPUT_KEPT, OUTPUT_KEPT + 1);
        output->length = OUTPUT_KEPT;
    }
}

// Waits until the socket is ready for `event`. False if the deadline comes first.
static bool await(Channel *channel, short event) {
    for (;;) {
        double left = channel->deadline - clock_now();
        if (left <= 0) {
            channel->state = CHANNEL_TIMED_OUT;
            return false;
        }
        struct pollfd watched[] = {{channel->socket, event, 0}, {channel->output_pipe, POLLIN, 0}};
        poll(watched, LENGTH(watched), (int)ceil(MIN(left, 3600) * 1000));
        if (watched[1].revents)
            channel_drain_output(channel);
        if (watched[0].revents)
            return true;
    }
}

static void send_all(Channel *channel, const char *data, size_t size) {
    while (size && channel_is_open(channel)) {
        ssize_t sent = send(channel->socket, data, size, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0) {
            data += sent;
            size -= (size_t)sent;
        } else if (errno == EAGAIN) {
            await(channel, POLLOUT);
        } else if (errno != EINTR) {
            channel->state = CHANNEL_CLOSED;
        }
    }
}

void channel_flush(Channel *channel) {
    send_all(channel, channel->outgoing, channel->written);
    channel->written = 0;
}

void channel_write(Channel *channel, const void *data, size_t size) {
    if (channel->written + size > CHANNEL_BUFFER)
        channel_flush(channel);
    if (size > CHANNEL_BUFFER) {
        send_all(channel, data, size);
    } else if (size) {
        memcpy(channel->outgoing + channel->written, data, size);
        channel->written += size;
    }
}

typedef struct Attachment {
    _Alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
} Attachment;

static struct msghdr message_of(struct iovec *bytes, Attachment *attachment) {
    return (struct msghdr){.msg_iov = bytes,
                           .msg_iovlen = 1,
                           .msg_control = attachment,
                           .msg_controllen = CMSG_LEN(sizeof(int))};
}

bool channel_write_file(Channel *channel, char byte, int file) {
    Attachment attachment = {0};
    struct iovec bytes = {&byte, 1};
    struct msghdr message = message_of(&bytes, &attachment);
    struct cmsghdr *header = (struct cmsghdr *)&attachment;
    *header = (struct cmsghdr){
        .cmsg_len = message.msg_controllen, .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &file, sizeof file);
    channel_flush(channel);
    while (channel_is_open(channel) && await(channel, POLLOUT)) {
        if (sendmsg(channel->socket, &message, MSG_NOSIGNAL | MSG_DONTWAIT) == 1)
            return true;
        if (errno != EAGAIN && errno != EINTR)
            break;
    }
    return false;
}

// One call never reads past a byte with a file, so only one file waits at a time.
static ssize_t receive_with_file(Channel *channel, struct iovec bytes) {
    Attachment attachment;
    struct msghdr message = message_of(&bytes, &attachment);
    ssize_t received = recvmsg(channel->socket, &message, MSG_CMSG_CLOEXEC);
    const struct cmsghdr *header = received > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_type == SCM_RIGHTS) {
        drop_file(channel);
        memcpy(&channel->received_file, CMSG_DATA(header), sizeof(int));
    }
    if (received > 0 && !header && message.msg_flags & MSG_CTRUNC)
        fputs("opspec: too many open files to receive a tensor; does a kernel leak them?\n",
              stderr);
    return received;
}

// Receives at least one byte, or none if the channel has failed.
static size_t receive_some(Channel *channel, char *data, size_t size) {
    // Waiting in recv() instead, it would also wake whenever the peer reads.
    while (channel_is_open(channel) && await(channel, POLLIN)) {
        ssize_t received = receive_with_file(channel, (struct iovec){data, size});
        if (received > 0)
            return (size_t)received;
        if (received == 0 || errno != EINTR)
            channel->state = CHANNEL_CLOSED;
    }
    return 0;
}

void channel_read(Channel *channel, void *data, size_t size) {
    char *to = data;
    while (size && channel_is_open(channel)) {
        size_t taken = MIN(size, channel->read_end - channel->read_start);
        if (taken) {
            memcpy(to, channel->incoming + channel->read_start, taken);
            channel->read_start += taken;
        } else if (size >= CHANNEL_BUFFER) {
            taken = receive_some(channel, to, size);
        } else {
            channel->read_start = 0;
            channel->read_end = receive_some(channel, channel->incoming, CHANNEL_BUFFER);
        }
        to += taken;
        size -= taken;
    }
    if (size)
        memset(to, 0, size);
}

void channel_skip(Channel *channel, size_t size) {
    char unwanted[CHANNEL_BUFFER];
    for (size_t part; size && channel_is_open(channel); size -= part) {
        part = MIN(size, sizeof unwanted);
        channel_read(channel, unwanted, part);
    }
}
