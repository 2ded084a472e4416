//! PostgreSQL as it is run: in another encoding, under a publication, and behind a network that goes silent.

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use super::testing::{Database, Scratch};
use super::{Access, Error, Store};

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn a_new_database_that_is_not_utf_8_is_refused() {
    let scratch = Scratch::postgres_with("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0").await;
    let refusal = format!("{:#}", Store::open(&scratch.url, Access::Serve).await.err().unwrap());
    assert!(refusal.contains("LATIN1, and turnline needs UTF-8"), "{refusal}");
}

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn every_table_has_the_key_that_a_publication_needs() {
    let database = Database::postgres().await;
    let without_key = "pg_stat_user_tables WHERE relid NOT IN (SELECT indrelid FROM pg_index WHERE indisprimary)";
    assert!(database.count("pg_stat_user_tables").await > 20);
    assert_eq!(database.count(without_key).await, 0);
}

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn a_statement_on_a_silent_connection_fails_and_the_next_gets_a_new_one() {
    let database = Database::postgres().await;
    let mut url = reqwest::Url::parse(&database.scratch.url).unwrap();
    let server = url.socket_addrs(|| Some(5432)).unwrap();
    let relay = TcpListener::bind("127.0.0.1:0").await.unwrap();
    url.set_host(Some("127.0.0.1")).unwrap();
    url.set_port(Some(relay.local_addr().unwrap().port())).unwrap();
    let silence = watch::Sender::new(());
    let relay_silence = silence.clone();
    tokio::spawn(async move {
        loop {
            let (mut client, _) = relay.accept().await.unwrap();
            let mut upstream = TcpStream::connect(&server[..]).await.unwrap();
            let mut silenced = relay_silence.subscribe();
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = silenced.changed() => {}
                    _ = copy_bidirectional(&mut client, &mut upstream) => return,
                }
                // Both sockets stay open, and nothing passes between them.
                std::future::pending::<()>().await;
            });
        }
    });

    let store = Store::open(url.as_str(), Access::Inspect).await.unwrap();
    let mut connection = store.reader().await.unwrap();
    silence.send_replace(());
    let lost = connection.int("SELECT count(*) FROM meta", vec![]).await;
    assert!(matches!(lost, Err(Error::Unavailable(_))), "{lost:?}");
    drop(connection);
    assert_eq!(store.reader().await.unwrap().int("SELECT count(*) FROM meta", vec![]).await.unwrap(), 1);
}
