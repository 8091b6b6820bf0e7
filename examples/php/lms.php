<?php
// Marks a question and saves it; later, scores one new answer by it.
//   php lms.php mark URL SAVED
//   php lms.php score URL SAVED "An answer."     with ESHKOL_KEY and ESHKOL_CA, if they are needed

declare(strict_types=1);

require __DIR__ . '/Eshkol.php';

function mark(Eshkol $eshkol, string $file): array
{
    $class = json_decode(file_get_contents(__DIR__ . '/../node/class.json'), true);
    // An LMS would show each answer to the teacher. Here the class's file has her scores.
    $teacher = array_column($class['answers'], 'reference', 'id');
    $answers = array_map(fn ($a) => ['id' => $a['id'], 'text' => $a['text']], $class['answers']);
    $question = ['prompt' => $class['prompt'], 'scale' => $class['scale'], 'answers' => $answers];

    $question['marks'] = [];
    for ($round = 0; $round < 2; $round++) {
        $reply = $eshkol->call('SuggestAnswers', ['question' => $question, 'count' => 4]);
        foreach ($reply['suggestions'] ?? [] as $suggestion) {
            $question['marks'][] = [
                'answerId' => $suggestion['answerId'],
                'purpose' => $suggestion['purpose'] ?? 0,
                'order' => count($question['marks']),
                'score' => $teacher[$suggestion['answerId']],
            ];
        }
    }
    file_put_contents($file, Eshkol::dumps($question));
    file_put_contents("$file.hash", ''); // a hash holds only until the question changes
    return ['marked' => array_column($question['marks'], 'answerId')];
}

function score(Eshkol $eshkol, string $file, string $text): array
{
    $question = Eshkol::loads(file_get_contents($file));
    $hash = is_file("$file.hash") ? file_get_contents("$file.hash") : null;
    [$answer] = $eshkol->score($question, [['id' => 'new', 'text' => $text]], $hash)['answers'];
    file_put_contents("$file.hash", $hash ?? '');
    return [
        'score' => $answer['score'],
        'confidence' => $answer['confidence'],
        'needsReview' => $answer['needsReview'],
        'restsOn' => $answer['basisIds'] ?? [], // an empty list is left out
    ];
}

if (([$argv[1] ?? '', $argc] !== ['mark', 4]) && ([$argv[1] ?? '', $argc] !== ['score', 5])) {
    fwrite(STDERR, "Usage: php lms.php mark URL SAVED, or php lms.php score URL SAVED ANSWER\n");
    exit(2);
}
$eshkol = new Eshkol($argv[2], getenv('ESHKOL_KEY') ?: null, getenv('ESHKOL_CA') ?: null);
try {
    $result = $argv[1] === 'mark' ? mark($eshkol, $argv[3]) : score($eshkol, $argv[3], $argv[4]);
    echo json_encode($result, JSON_PRETTY_PRINT), "\n";
} catch (EshkolError $error) {
    fwrite(STDERR, "Error: {$error->getMessage()} ($error->reason)\n");
    exit(1);
}
