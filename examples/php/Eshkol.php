<?php
// A client of the clusterer, for PHP 8.1 or later, with no dependencies.

declare(strict_types=1);

final class EshkolError extends RuntimeException
{
    public function __construct(string $message, public readonly string $reason)
    {
        parent::__construct($message);
    }
}

final class Eshkol
{
    private const ATTEMPTS = 6;

    public function __construct(
        private string $url,
        private ?string $key = null,
        private ?string $caFile = null,
        private int $seconds = 300,
    ) {
    }

    /** Servers keep nothing, so every call is safe to repeat. */
    public function call(string $name, array $request): array
    {
        $body = json_encode($request, JSON_THROW_ON_ERROR | JSON_UNESCAPED_UNICODE);
        for ($attempt = 1;; $attempt++) {
            [$status, $reply, $retryAfter] = $this->post($name, $body);
            if ($status === 200 && isset($reply)) {
                return $reply;
            }
            if ($attempt === self::ATTEMPTS || !in_array($status, [0, 429, 502, 503], true)) {
                $message = $reply['message'] ?? "$this->url replied with status $status";
                throw new EshkolError($message, $reply['reason'] ?? 'unreachable');
            }
            $pause = max($retryAfter, 0.1 * 2 ** $attempt);
            usleep((int) ($pause * random_int(1_000_000, 1_500_000)));
        }
    }

    /** Scores new answers. Keep `$hash` between calls: it spares sending the question again. */
    public function score(array $question, array $answers, ?string &$hash): array
    {
        try {
            $marked = $hash ? ['questionHash' => $hash] : ['question' => $question];
            $reply = $this->call('ScoreAnswers', $marked + ['answers' => $answers]);
        } catch (EshkolError $error) {
            if ($error->reason !== 'unknown_hash') {
                throw $error;
            }
            $reply = $this->call('ScoreAnswers', ['question' => $question, 'answers' => $answers]);
        }
        $hash = $reply['questionHash'] ?? null;
        return $reply;
    }

    /** The form in which the Python SDK also saves a question. It holds students' words. */
    public static function dumps(array $question): string
    {
        $json = json_encode(['question' => $question], JSON_THROW_ON_ERROR | JSON_UNESCAPED_UNICODE);
        return 'eshkol-question 2 ' . hash('sha256', $json) . "\n" . $json;
    }

    public static function loads(string $saved): array
    {
        [$heading, $json] = explode("\n", $saved, 2) + ['', ''];
        if (!preg_match('/^eshkol-question [12] ' . hash('sha256', $json) . '$/', $heading)) {
            throw new EshkolError('the saved question is damaged, or of another version', 'damaged');
        }
        return json_decode($json, true, flags: JSON_THROW_ON_ERROR)['question'];
    }

    /** The status, which is 0 if nothing came back; the reply; and the seconds in Retry-After. */
    private function post(string $name, string $body): array
    {
        $headers = ['Content-Type: application/json', 'Connect-Timeout-Ms: ' . $this->seconds * 1000];
        if ($this->key) {
            $headers[] = "Authorization: Bearer $this->key";
        }
        $context = stream_context_create([
            'http' => [
                'method' => 'POST',
                'header' => $headers,
                'content' => $body,
                'timeout' => $this->seconds + 5,
                'ignore_errors' => true, // so that a refusal's body can be read
                'follow_location' => false,
            ],
            'ssl' => $this->caFile ? ['cafile' => $this->caFile] : [],
        ]);
        $url = rtrim($this->url, '/') . "/eshkol.v1.ClustererService/$name";
        $stream = @fopen($url, 'r', false, $context);
        if ($stream === false) {
            return [0, ['message' => "cannot reach $this->url, or cannot verify it"], 0];
        }
        $head = implode("\n", stream_get_meta_data($stream)['wrapper_data']);
        $reply = json_decode((string) stream_get_contents($stream), true);
        fclose($stream);
        preg_match('/^retry-after: *(\d+)/mi', $head, $wait);
        return [(int) explode(' ', $head)[1], $reply, (int) ($wait[1] ?? 0)];
    }
}
